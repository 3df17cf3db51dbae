// Hijacked: one thread computes while another collects garbage.   Usage: Hijacked [CPU seconds]
// Truth: the main thread's time is in Main > Outer > Middle > Long. Long has no point at which it
// can be stopped, so each collection replaces its return address, and waits for it to return.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

static class Hijacked
{
    const int ThreadCpuClock = 3;
    const MethodImplOptions Optimised = MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization;

    [DllImport("libc")] static extern int clock_gettime(int clock, long[] time);

    static double CpuSeconds()
    {
        var time = new long[2];
        clock_gettime(ThreadCpuClock, time);
        return time[0] + time[1] / 1e9;
    }

    // A chain of divisions makes straight code slow; a loop could be stopped.
    [MethodImpl(MethodImplOptions.AggressiveInlining)] static double Four(double x) => 3 / (1 + 5 / (1 + 7 / (1 + 9 / (1 + x))));
    [MethodImpl(Optimised)] static double Long(double x) => Four(Four(Four(Four(Four(Four(Four(Four(x))))))));

    // The sums keep these from becoming tail calls.
    [MethodImpl(Optimised)] static double Middle(double x) => Long(x) + 1;
    [MethodImpl(Optimised)] static double Outer(double x) => Middle(x) + 1;

    static volatile bool done;
    static volatile int rounds;

    // Waits for a round between collections. With a core of its own, it would starve the main thread.
    static void Collect()
    {
        for (int seen = 0; !done; Thread.Yield())
        {
            if (rounds == seen) continue;
            GC.Collect(0);
            seen = rounds;
        }
    }

    // Compiled at once, so that the loop runs no other code later.
    [MethodImpl(Optimised)]
    static void Main(string[] args)
    {
        double seconds = args.Length > 0 ? double.Parse(args[0]) : 5;
        new Thread(Collect).Start();
        double x = 1;
        Console.WriteLine("READY");
        seconds += CpuSeconds();
        while (CpuSeconds() < seconds)
        {
            for (int round = 0; round < 100; round++, rounds++)
            {
                for (int i = 0; i < 100; i++) x = Outer(x);
            }
        }
        done = true;
        Console.WriteLine($"RESULT collections={GC.CollectionCount(0)}");
    }
}
