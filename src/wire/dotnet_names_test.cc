#include "wire/dotnet_names.h"

#include <gtest/gtest.h>

#include <string>

namespace hotwick::wire::dotnet {
namespace {

std::string SourceName(std::string_view name) {
  Name out;
  AppendSourceName(name, out);
  return std::string(out.view());
}

std::string Utf8(std::u16string_view text) {
  Name out;
  AppendUtf16(text, out);
  return std::string(out.view());
}

TEST(Spelling, DropsTheCountOfTypeParameters) {
  EXPECT_EQ(SourceName("System.Collections.Generic.List`1"), "System.Collections.Generic.List");
  EXPECT_EQ(SourceName("Func`17"), "Func");
}

TEST(Spelling, NamesWhatTheCompilerMadeAfterItsSource) {
  EXPECT_EQ(SourceName("<Main>b__12_3"), "Main.lambda_3");
  EXPECT_EQ(SourceName("<Main>b__0"), "Main.lambda_0");
  EXPECT_EQ(SourceName("<.cctor>b__4_0"), ".cctor.lambda_0");
  EXPECT_EQ(SourceName("<Main>g__Parse_line|0_1"), "Main.Parse_line");
  EXPECT_EQ(SourceName("<RunAsync>d__7`1"), "RunAsync");
  EXPECT_EQ(SourceName("<Main>$"), "Main");
  EXPECT_EQ(SourceName("<<<Main>$>b__0_2>d"), "Main.lambda_2");
  EXPECT_EQ(SourceName("<System-IList<T>-Items>d__3"), "System.IList<T>.Items");
}

TEST(Spelling, KeepsEveryOtherName) {
  for (const char* name : {"", ".ctor", "Vector128", "a`", "a`b1", "a-b", "<", "<a", "<a>", "<>d",
                           "<Module>", "<>f__AnonymousType0", "<Name>k__BackingField"}) {
    EXPECT_EQ(SourceName(name), name);
  }
}

TEST(Spelling, NamesFieldsAfterWhatTheyWereMadeFor) {
  for (const auto& [field, expected] : {std::pair{"<Name>k__BackingField", "Name"},
                                        {"<IList<int>.Count>k__BackingField", "IList<int>.Count"},
                                        {"<buffer>5__2", "buffer"},
                                        {"<logger>P", "logger"},
                                        {"<>3__source", "source"},
                                        {"<>4__this", "this"},
                                        {"CS$<>8__locals1", "closure"},
                                        {"<>9__3_1", "lambda_1"},
                                        {"<>u__1", "<>u__1"},
                                        {"_items", "_items"},
                                        {"<", "<"}}) {
    Name name;
    AppendSourceFieldName(field, name);
    EXPECT_EQ(name.view(), expected);
  }
}

TEST(Spelling, CallsAClosureSo) {
  for (const auto& [type, expected] : {std::pair{"A.<>c__DisplayClass3_0", "A.closure"},
                                       {"A<int>.<>c__DisplayClass3_0<B>", "A<int>.closure<B>"},
                                       {"A.<>c", "A.closure"},
                                       {"A.B<C>", "A.B<C>"}}) {
    Name name;
    AppendWithPlainClosure(type, name);
    EXPECT_EQ(name.view(), expected);
  }
}

TEST(Spelling, TurnsReflectionsTypesIntoTheSources) {
  for (const auto& [type, expected] :
       {std::pair{"A.B+C", "A.B.C"},
        {"A.Box`1[System.Int32[]]", "A.Box<int[]>"},
        {"Pair`2[System.String,Box`1[A[,]]]", "Pair<string, Box<A[,]>>"},
        {"A[,", "A[,"}}) {
    Name name;
    AppendSourceType(type, name);
    EXPECT_EQ(name.view(), expected);
  }
}

TEST(Spelling, KnowsClosureClassesAndKeywords) {
  EXPECT_TRUE(IsClosureClass("<>c"));
  EXPECT_TRUE(IsClosureClass("<>c__DisplayClass3_0`1"));
  EXPECT_FALSE(IsClosureClass("<Main>d__1"));
  EXPECT_EQ(KeywordFor("System.UInt64"), "ulong");
  EXPECT_EQ(KeywordFor("System.Uri"), "");
  EXPECT_EQ(KeywordFor("Int32"), "");
}

TEST(Spelling, TurnsUtf16IntoUtf8) {
  EXPECT_EQ(Utf8(u"aö€𝒳"), "aö€𝒳");
  EXPECT_EQ(Utf8({u"a\0b", 3}), "a");
  EXPECT_EQ(Utf8(u"\xd835x\xdcb3\xd835"), "\ufffdx\ufffd\ufffd");
}

}  // namespace
}  // namespace hotwick::wire::dotnet
