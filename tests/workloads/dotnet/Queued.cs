// Queued: a thread is named long before it starts.
// Usage: Queued COUNT
// Truth: the first is called "the first of those that wait". It is busy in Work, but only after
// 300 threads that were named later have come and gone, and COUNT more have been named.
using System;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;

static class Queued
{
    static ulong state = 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Work()
    {
        for (int i = 0; i < 100_000_000; i++) state = state * 31 + 1;
    }

    static void Run(Thread thread)
    {
        thread.Start();
        thread.Join();
    }

    static Thread Idle(int number) => new(() => { }) { Name = $"idle {number}" };

    static void Main(string[] args)
    {
        Console.WriteLine("READY");
        var first = new Thread(Work) { Name = "the first of those that wait" };
        for (int i = 0; i < 300; i++) Run(Idle(i));
        var waiting = Enumerable.Range(0, int.Parse(args[0])).Select(Idle).ToList();
        Run(first);
        GC.KeepAlive(waiting);
    }
}
