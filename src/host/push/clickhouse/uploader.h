#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/os/result.h"
#include "host/push/clickhouse/database.h"
#include "host/push/clickhouse/sums.h"
#include "host/recording/recording.h"
#include "host/store/segment_name.h"

namespace hotwick::push::clickhouse {

// Inserts segments, several at a time. Inserting one again changes no total.
class Uploader {
 public:
  explicit Uploader(Database& database) : database_(database) {}

  // Begins a batch, once it has seen that the schema is there.
  Status Begin();
  // `segment` has one process.
  void Add(const recording::Recording& segment, const store::SegmentId& id);
  Status Send();

 private:
  // The rows of one segment's dictionaries.
  struct Owner {
    uint16_t day;
    std::string service;
    uint64_t hash;
  };
  struct Batch {
    RowWriter frames;
    RowWriter stacks;
    RowWriter contexts;
    RowWriter segments;
  };

  // Whether the id has not been sent for that day and service. It may say so twice.
  bool IsNew(const Owner& owner, uint64_t id);
  uint64_t AddContext(const Owner& owner, const Context& context);
  std::vector<uint64_t> AddStacks(const Owner& owner, const recording::Recording& segment,
                                  const Sums& sums);

  Database& database_;
  Batch batch_;
  std::vector<uint64_t> sent_;  // Hashes, each in the place that it chooses.
  uint64_t sent_to_ = 0;        // The setup that they belong to; 0 while a batch is unsent.
  uint64_t setup_ns_ = 0;
};

}  // namespace hotwick::push::clickhouse
