// Named: threads whose names are longer than the kernel's 15 bytes.   Usage: Named [COUNT]
// Truth: two are busy in Work, one after the other. With COUNT only one is, which is called "the
// first of those that wait". It starts after 300 threads that were named later have come and gone,
// and COUNT more have been named.
using System;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;

static class Named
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

    static void StartLate(int count)
    {
        var first = new Thread(Work) { Name = "the first of those that wait" };
        for (int i = 0; i < 300; i++) Run(Idle(i));
        var waiting = Enumerable.Range(0, count).Select(Idle).ToList();
        Run(first);
        GC.KeepAlive(waiting);
    }

    static void Main(string[] args)
    {
        Console.WriteLine("READY");
        if (args.Length != 0)
        {
            StartLate(int.Parse(args[0]));
            return;
        }
        Run(new Thread(Work) { Name = "named before it was started" });
        Run(new Thread(() =>
        {
            Thread.CurrentThread.Name = "named while it runs: größer";
            Work();
        }));
    }
}
