// `dotnet` for musl, which NuGet's runtime pack lacks. It is linked with the pack's libhostfxr.

int hostfxr_main(int count, char** words);

int main(int count, char** words) { return hostfxr_main(count, words); }
