#include "host/import/nettrace/blocks.h"

#include <algorithm>
#include <charconv>
#include <ctime>

#include "base/clock.h"
#include "host/import/builder.h"
#include "host/import/nettrace/names.h"

namespace hotwick::imports::nettrace {
namespace {

using base::kNsPerSecond;
constexpr uint64_t kUsualIntervalNs = 1'000'000;
constexpr double kMaxLengthNs = 100.0 * 86'400 * kNsPerSecond;
constexpr size_t kMaxRows = 5'000'000;
constexpr size_t kGuidSize = 16;

template <typename Table>
auto& RowOf(Table& table, uint64_t id, const Cursor& place) {
  place.Require(table.size() < kMaxRows, "a table is over the limit of 5 million rows");
  return table[static_cast<typename Table::key_type>(id)];
}

uint64_t ReadDate(Cursor& block) {
  struct Date {
    uint16_t year, month, weekday, day, hour, minute, second, millisecond;
  };
  const auto date = block.Read<Date>();
  std::tm parts{.tm_sec = date.second,
                .tm_min = date.minute,
                .tm_hour = date.hour,
                .tm_mday = date.day,
                .tm_mon = date.month - 1,
                .tm_year = date.year - 1900};
  const time_t seconds = timegm(&parts);
  block.Require(seconds >= 0 && seconds <= UINT32_MAX, "its date is not a real one");
  return seconds * kNsPerSecond + date.millisecond * uint64_t{1'000'000};
}

template <typename Number>
void ParseInto(std::string_view text, Number& number) {
  std::from_chars(text.data(), text.data() + text.size(), number);
}

}  // namespace

void BlockReader::Read(Block block, std::string_view bytes) {
  const Cursor cursor(bytes);
  const bool started = header_.pointer_size != 0;
  cursor.Require(started != (block == Block::kTrace), "the trace's header is out of place");
  if (block == Block::kTrace) ReadTrace(cursor);
  if (block == Block::kEvents) ReadRows(cursor, &BlockReader::TakeEvent);
  if (block == Block::kMetadata && is_6_) ReadMetadata6(cursor);
  if (block == Block::kMetadata && !is_6_) ReadRows(cursor, &BlockReader::TakeMetadata);
  if (block == Block::kSequencePoint) ReadSequencePoint(cursor);
  if (block == Block::kStacks) ReadStacks(cursor);
  if (block == Block::kThreads) ReadThreads(cursor);
  if (block == Block::kEndedThreads) ReadEndedThreads(cursor);
}

void BlockReader::ReadTrace(Cursor block) {
  Header header{.start_ns = ReadDate(block),
                .start_ticks = block.Read<uint64_t>(),
                .ticks_per_second = block.Read<uint64_t>(),
                .pointer_size = block.Read<uint32_t>()};
  block.Require(header.ticks_per_second != 0, "its clock has no rate");
  block.Require(header.pointer_size == 4 || header.pointer_size == 8,
                "its addresses have neither 32 nor 64 bits");
  if (is_6_) {
    for (auto count = block.Read<uint32_t>(); count > 0; --count) {
      const std::string_view key = block.Counted();
      const std::string_view value = block.Counted();
      if (key == "HardwareThreadCount") ParseInto(value, header.cores);
      if (key == "ProcessId") ParseInto(value, header.pid);
      if (key == "ExpectedCPUSamplingRate") ParseInto(value, header.interval_ns);
    }
  } else {
    header.pid = block.Read<uint32_t>();
    header.cores = block.Read<uint32_t>();
    header.interval_ns = block.Read<uint32_t>();
  }
  if (header.interval_ns == 0) header.interval_ns = kUsualIntervalNs;
  block.Require(header.interval_ns >= 1000 && header.interval_ns <= UINT32_MAX,
                "its sampling interval is not a real one");
  header_ = header;
}

void BlockReader::ReadRows(Cursor block, void (BlockReader::*take)(const Row&)) {
  const size_t size = block.rest().size();
  Cursor header(block.Bytes(Cursor(block).Read<uint16_t>()));
  header.Read<uint16_t>();
  const bool compressed = (header.Read<uint16_t>() & 1) != 0;
  const auto first_ticks = header.Read<uint64_t>();
  const auto last_ticks = header.Read<uint64_t>();
  // The file has no checksums, so this is the best sign of damage that there is.
  const bool bounded = take == &BlockReader::TakeEvent && last_ticks != 0;
  for (Row row; !block.empty() && stopped_at_ == nullptr;) {
    const Cursor start = block;
    compressed ? ReadCompressedRow(block, row) : ReadPlainRow(block, row);
    start.Require(!bounded || (row.ticks >= first_ticks && row.ticks <= last_ticks),
                  "an event's time is outside that of its block");
    (this->*take)(row);
    // To a multiple of 4 bytes, at which the block began.
    if (!compressed && !is_6_ && !block.empty()) block.Bytes((block.rest().size() - size) % 4);
  }
}

void BlockReader::ReadPlainRow(Cursor& block, Row& row) const {
  block.Read<uint32_t>();                         // Its size.
  row.type = block.Read<uint32_t>() & INT32_MAX;  // The last bit tells of their order.
  row.sequence = block.Read<uint32_t>();
  row.thread = block.Read<uint64_t>();
  row.writer = block.Read<uint64_t>();
  block.Read<uint32_t>();  // The core.
  row.stack = block.Read<uint32_t>();
  row.ticks = block.Read<uint64_t>();
  block.Bytes(is_6_ ? sizeof(uint32_t) : 2 * kGuidSize);  // Its labels, or its activities.
  row.payload = block.Bytes(block.Read<uint32_t>());
}

void BlockReader::ReadCompressedRow(Cursor& block, Row& row) const {
  enum : uint8_t {
    kType = 1,
    kWriter = 2,
    kThread = 4,
    kStack = 8,
    kActivity = 16,
    kRelatedActivity = 32,
    kSize = 128
  };
  const auto present = block.Read<uint8_t>();
  const auto has = [&](uint8_t field) { return (present & field) != 0; };
  if (has(kType)) row.type = static_cast<uint32_t>(block.Varint());
  if (has(kWriter)) {
    row.sequence += static_cast<uint32_t>(block.Varint());
    row.writer = block.Varint();
    block.Varint();  // The core.
  }
  ++row.sequence;
  if (has(kThread)) row.thread = block.Varint();
  if (has(kStack)) row.stack = static_cast<uint32_t>(block.Varint());
  row.ticks += block.Varint();
  if (has(kActivity) && is_6_) block.Varint();
  if (has(kActivity) && !is_6_) block.Bytes(kGuidSize);
  if (has(kRelatedActivity) && !is_6_) block.Bytes(kGuidSize);
  row.payload = block.Bytes(has(kSize) ? block.Varint() : row.payload.size());
}

void BlockReader::TakeEvent(const Row& row) {
  const Cursor place(row.payload);
  const auto kind = kinds_.find(row.type);
  place.Require(kind != kinds_.end(), "an event is of a type that was not described");
  const double since_ns =
      static_cast<double>(row.ticks - std::min(row.ticks, header_.start_ticks)) *
      (static_cast<double>(kNsPerSecond) / static_cast<double>(header_.ticks_per_second));
  place.Require(since_ns <= kMaxLengthNs, "an event is over the limit of 100 days from the start");
  Writer& writer = CatchUp(row.writer, row.sequence - 1, place);
  writer.sequence = row.sequence;

  Event event{.kind = kind->second,
              .time_ns = header_.start_ns + static_cast<uint64_t>(since_ns),
              .thread = {header_.pid, is_6_ ? 0 : static_cast<uint32_t>(row.thread)},
              .writer = row.writer,
              .dropped_by_writer = writer.dropped,
              .pointer_size = header_.pointer_size,
              .payload = row.payload};
  if (const auto found = threads_.find(row.thread); found != threads_.end()) {
    event.thread = found->second;
  }
  if (const auto found = stacks_.find(row.stack); found != stacks_.end()) {
    event.stack = found->second;
  }
  try {
    if (!visit_(event)) stopped_at_ = row.payload.data();
  } catch (const Flaw& flaw) {
    if (!flaw_) flaw_ = flaw;
  }
}

// A number that goes back is that of a new thread with an old id, or of a writer that starts each
// block anew.
BlockReader::Writer& BlockReader::CatchUp(uint64_t id, uint32_t sequence, const Cursor& place) {
  Writer& writer = RowOf(writers_, id, place);
  const uint32_t unseen = sequence - writer.sequence;
  if (unseen > INT32_MAX) return writer;
  writer.sequence = sequence;
  writer.dropped += unseen;
  dropped_ += unseen;
  return writer;
}

void BlockReader::TakeMetadata(const Row& row) {
  Cursor fields(row.payload);
  const auto type = fields.Read<uint32_t>();
  const std::string provider = ToUtf8(fields.Utf16());
  const auto id = fields.Read<uint32_t>();
  RowOf(kinds_, type, fields) = KindOf(provider, id, {});
}

void BlockReader::ReadMetadata6(Cursor block) {
  block.Counted16();  // A header without fields.
  while (!block.empty()) {
    Cursor row(block.Counted16());
    const uint64_t type = row.Varint();
    const std::string_view provider = row.Counted();
    const uint64_t id = row.Varint();
    RowOf(kinds_, type, row) = KindOf(provider, id, row.Counted());
  }
}

void BlockReader::ReadStacks(Cursor block) {
  auto id = block.Read<uint32_t>();
  for (auto count = block.Read<uint32_t>(); count > 0; --count) {
    const auto size = block.Read<uint32_t>();
    block.Require(size % header_.pointer_size == 0, "a stack has a part of an address");
    block.Require(size / header_.pointer_size <= kMaxDepth,
                  "a stack is over the limit of 131,072 frames");
    RowOf(stacks_, id++, block) = block.Bytes(size);
  }
}

void BlockReader::ReadThreads(Cursor block) {
  enum : uint8_t { kName = 1, kPid = 2, kTid = 3, kKeyAndValue = 4 };
  while (!block.empty()) {
    Cursor row(block.Counted16());
    ThreadId& thread = RowOf(threads_, row.Varint(), block) = {header_.pid};
    while (!row.empty()) {
      const auto field = row.Read<uint8_t>();
      if (field == kName) {
        thread.name = row.Counted();
      } else if (field == kPid || field == kTid) {
        (field == kPid ? thread.pid : thread.tid) = static_cast<uint32_t>(row.Varint());
      } else if (field == kKeyAndValue) {
        row.Counted();
        row.Counted();
      } else {
        break;  // Of a later minor version.
      }
    }
  }
}

void BlockReader::ReadSequencePoint(Cursor block) {
  constexpr uint32_t kForgetThreads = 1;
  constexpr uint32_t kForgetTypes = 2;
  // Each table is replaced, as clear() would take as long as the table has ever been large.
  stacks_ = decltype(stacks_)();
  block.Read<uint64_t>();  // Its time.
  const uint32_t flags = is_6_ ? block.Read<uint32_t>() : 0;
  for (auto count = block.Read<uint32_t>(); count > 0; --count) {
    const uint64_t writer = is_6_ ? block.Varint() : block.Read<uint64_t>();
    CatchUp(writer, is_6_ ? static_cast<uint32_t>(block.Varint()) : block.Read<uint32_t>(), block);
  }
  if ((flags & kForgetTypes) != 0) kinds_ = decltype(kinds_)();
  if ((flags & kForgetThreads) == 0) return;
  threads_ = decltype(threads_)();
  writers_ = decltype(writers_)();
}

void BlockReader::ReadEndedThreads(Cursor block) {
  while (!block.empty()) {
    const uint64_t thread = block.Varint();
    CatchUp(thread, static_cast<uint32_t>(block.Varint()), block);
    threads_.erase(thread);
    writers_.erase(thread);
  }
}

}  // namespace hotwick::imports::nettrace
