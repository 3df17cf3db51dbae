// Kernel: half of the CPU time in system calls.   Usage: Kernel [CPU seconds]
// Truth: Main spends half of its CPU time under InKernel, nearly all of that in the read system
// call, and half under InUser. Each round runs whichever is behind. Prints the measured split.
using System;
using System.IO;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static class Kernel
{
    const int ThreadCpuClock = 3;

    [DllImport("libc")] static extern int clock_gettime(int clock, long[] time);

    static long CpuNanos()
    {
        var time = new long[2];
        clock_gettime(ThreadCpuClock, time);
        return time[0] * 1_000_000_000 + time[1];
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void InKernel(Stream zeros, byte[] buffer, int rounds)
    {
        for (int i = 0; i < rounds; i++) zeros.ReadExactly(buffer);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static ulong InUser(ulong x, int rounds)
    {
        for (int i = 0; i < rounds * 20_000; i++) { x ^= x << 13; x ^= x >> 7; x ^= x << 17; }
        return x;
    }

    static void Main(string[] args)
    {
        double seconds = args.Length > 0 ? double.Parse(args[0]) : 5;
        using var zeros = new FileStream("/dev/zero", FileMode.Open, FileAccess.Read, FileShare.ReadWrite, 0);
        var buffer = new byte[1 << 20];
        var random = new Random(1);
        long kernel = 0, user = 0;
        ulong x = 1;
        Console.WriteLine("READY");
        while (kernel + user < seconds * 1e9)
        {
            int rounds = 250 + random.Next(750);  // Several ticks, for a small sampling error.
            long start = CpuNanos();
            if (kernel < user)
            {
                InKernel(zeros, buffer, rounds);
                kernel += CpuNanos() - start;
            }
            else
            {
                x = InUser(x, rounds);
                user += CpuNanos() - start;
            }
        }
        Console.WriteLine($"RESULT kernel={100.0 * kernel / (kernel + user):F2}");
    }
}
