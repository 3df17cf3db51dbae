// Usage: Regress ROUNDS PERCENT
// Truth: Parse and Render take equal CPU time when PERCENT is 100, and Render takes PERCENT of that
// otherwise. A round is about a millisecond, of random length.
using System;
using System.Runtime.CompilerServices;

static class Regress
{
    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static ulong Parse(ulong x, int count)
    {
        for (int i = 0; i < count; i++) { x ^= x << 13; x ^= x >> 7; x ^= x << 17; }
        return x;
    }

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static ulong Render(ulong x, int count)
    {
        for (int i = 0; i < count; i++) { x ^= x << 13; x ^= x >> 7; x ^= x << 17; }
        return x;
    }

    static void Main(string[] args)
    {
        int percent = int.Parse(args[1]);
        ulong x = (ulong)DateTime.UtcNow.Ticks | 1;
        Console.WriteLine("READY");
        for (int round = int.Parse(args[0]); round > 0; round--)
        {
            int unit = 1000 + (int)(x >> 53);
            x = Render(Parse(x, 100 * unit), percent * unit);
        }
    }
}
