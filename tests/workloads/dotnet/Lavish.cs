// Lavish: dear to profile.   Usage: Lavish SECONDS
// Truth: 1,500 frames down, it allocates as fast as it can: three byte[] in Many for each in Few.
// Prints the bytes of the arrays, with their headers.
using System;
using System.Diagnostics;
using System.Runtime.CompilerServices;

static class Lavish
{
    const int Bytes = 2048;
    static volatile byte[] sink;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Many()
    {
        for (int i = 0; i < 3; i++) sink = new byte[Bytes - 24];
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Few() => sink = new byte[Bytes - 24];

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Descend(int depth, double seconds)
    {
        if (depth > 0) return Descend(depth - 1, seconds) | 1;
        var (dice, clock) = (new Random(1), Stopwatch.StartNew());
        long arrays = 0;
        // At random, since .NET 8 and 9 sample at a fixed distance.
        while (clock.Elapsed.TotalSeconds < seconds)
        {
            bool many = dice.Next(2) == 0;
            if (many) Many(); else Few();
            arrays += many ? 3 : 1;
        }
        return arrays;
    }

    static void Main(string[] args)
    {
        Console.WriteLine("READY");
        Console.WriteLine($"RESULT bytes={Descend(1500, double.Parse(args[0])) * Bytes}");
    }
}
