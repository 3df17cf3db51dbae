// Usage: Crowd MILLIONS [THREADS]
// Truth: it holds that many million objects: half in one array, and each of those holds another.
// THREADS make garbage and short-lived threads meanwhile. For each '+' of its input it replaces
// 100,000 members. At any other input, or the end of it, it prints the longest time for which a
// thread that wakes each millisecond stood still.
using System;
using System.Diagnostics;
using System.Threading;

sealed class Member { public object Own = new(); }

static class Crowd
{
    static Member[] All;
    static volatile object sink;
    static volatile bool done;

    static void Churn()
    {
        while (true)
        {
            for (int i = 0; i < 2000; i++) sink = new object[i % 100 == 0 ? 20_000 : 20];
            var brief = new Thread(() => sink = new Member());
            brief.Start();
            brief.Join();
        }
    }

    static void Renew()
    {
        for (int i = 0; i < 100_000; i++) All[i] = new Member();
        Console.WriteLine("RENEWED");
    }

    static void Main(string[] args)
    {
        All = new Member[(int)(double.Parse(args[0]) * 500_000)];
        for (int i = 0; i < All.Length; i++) All[i] = new Member();
        GC.Collect();
        for (int i = args.Length > 1 ? int.Parse(args[1]) : 0; i > 0; i--)
        {
            new Thread(Churn) { IsBackground = true }.Start();
        }
        var input = Console.OpenStandardInput();
        new Thread(() => { while (input.ReadByte() == '+') Renew(); done = true; }).Start();
        Console.WriteLine("READY");
        double longest = 0;
        for (long last = Stopwatch.GetTimestamp(); !done;)
        {
            Thread.Sleep(1);
            long now = Stopwatch.GetTimestamp();
            longest = Math.Max(longest, Stopwatch.GetElapsedTime(last, now).TotalMilliseconds);
            last = now;
        }
        Console.WriteLine($"RESULT stood_ms={longest:F0}");
    }
}
