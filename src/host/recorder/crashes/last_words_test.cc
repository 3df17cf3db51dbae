#include "host/recorder/crashes/last_words.h"

#include <gtest/gtest.h>

namespace hotwick::recorder {
namespace {

using Kind = LastWords::Kind;

TEST(LastWords, AnExceptionsMessageEndsAtItsTraceOrItsInnerException) {
  EXPECT_EQ(ReadLastWords("Unhandled exception. A.B: one: two\nthree\n   at C.D()\n"),
            (LastWords{Kind::kException, "A.B", "one: two\nthree"}));
  EXPECT_EQ(ReadLastWords("Unhandled exception. A+B (111): no\n ---> E: why\n   at C.D()\n"),
            (LastWords{Kind::kException, "A.B", "no"}));
  EXPECT_EQ(ReadLastWords("Unhandled exception. A.B\n   at C.D() in e.cs: line 1\n"),
            (LastWords{Kind::kException, "A.B"}));
  EXPECT_EQ(ReadLastWords("Unhandled exception. ").name, "unhandled exception");
}

TEST(LastWords, FailFastHasItsMessageOnEitherLine) {
  for (const auto* text : {"Process terminated. at noon\n   at C.D()\n",
                           "Process terminated.\nat noon\n   at C.D()\n"}) {
    EXPECT_EQ(ReadLastWords(text), (LastWords{Kind::kFailFast, "FailFast", "at noon"}));
  }
  EXPECT_EQ(ReadLastWords("Process terminated. \n   at C.D()\n").message, "");
}

TEST(LastWords, TheBannerOfAJvmTellsItsErrorAndItsFile) {
  EXPECT_EQ(
      ReadLastWords("#\n# A fatal error has been detected by the Java Runtime Environment:\n"
                    "#\n#  Internal Error (a.cpp:7), pid=1, tid=2\n#  guarantee(x) failed\n#\n"
                    "# An error report file with more information is saved as:\n# /e.log\n"),
      (LastWords{Kind::kFailFast, "JVM error", "Internal Error (a.cpp:7): guarantee(x) failed",
                 "/e.log"}));
  EXPECT_EQ(ReadLastWords("#\n# There is insufficient memory for the JRE to continue.\n# mmap\n"),
            (LastWords{Kind::kFailFast, "out of native memory", "mmap"}));
}

TEST(LastWords, OtherTextTellsNothing) {
  for (const auto* text : {"", "#", "\n\n#\n", "# Internal Error", "hello"}) {
    EXPECT_EQ(ReadLastWords(text), LastWords{});
  }
}

}  // namespace
}  // namespace hotwick::recorder
