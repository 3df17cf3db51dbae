// Traced: a little of all that the runtime's own tracing tells.   Usage: Traced [seconds] [throws=20]
// Truth: the main thread spends the seconds in Spin: three quarters below Box<int>.Work and a quarter
// below Box<T>.Inner<double>.Work, called from a lambda. Meanwhile another thread sleeps in Nap. Then
// it spins 150 calls down in Descend, waits 5 times in Enter for a lock, throws Traced.Refusal in
// Refuse that Attempt catches, allocates 100 MB of long[] in Allocate, and asks for 3 collections.
using System;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Threading;
using static System.Runtime.CompilerServices.MethodImplOptions;

class Box<T>
{
    [MethodImpl(NoInlining)] public long Work(double seconds) => Traced.Spin(seconds) | 1;

    public class Inner<U>
    {
        [MethodImpl(NoInlining)] public long Work(double seconds) => Traced.Spin(seconds) | 1;
    }
}

static class Traced
{
    class Refusal(string message) : Exception(message);

    static readonly object Gate = new();
    static object kept;

    [MethodImpl(NoInlining)]
    public static long Spin(double seconds)
    {
        long x = 1;
        for (var clock = Stopwatch.StartNew(); clock.Elapsed.TotalSeconds < seconds;)
            for (int i = 0; i < 200_000; i++) x = x * 31 + 1;
        return x;
    }

    [MethodImpl(NoInlining)] static void Nap() => Thread.Sleep(Timeout.Infinite);
    [MethodImpl(NoInlining)] static long Descend(int n) => (n == 0 ? Spin(0.1) : Descend(n - 1)) | 1;
    [MethodImpl(NoInlining)] static void Enter() { lock (Gate) kept = null; }
    [MethodImpl(NoInlining)] static void Refuse() => throw new Refusal("größe \"9\" 😀");
    [MethodImpl(NoInlining)] static void Attempt() { try { Refuse(); } catch (Refusal) { } }

    [MethodImpl(NoInlining)]
    static void Allocate()
    {
        for (int i = 0; i < 100_000; i++) kept = new long[122];
    }

    static void Contend()
    {
        var waiter = new Thread(Enter);
        lock (Gate)
        {
            long before = Monitor.LockContentionCount;
            waiter.Start();
            while (Monitor.LockContentionCount == before) Thread.Sleep(1);
            Thread.Sleep(40);
        }
        waiter.Join();
    }

    static void Main(string[] args)
    {
        double seconds = args.Length > 0 ? double.Parse(args[0]) : 2;
        new Thread(Nap) { IsBackground = true }.Start();
        Console.WriteLine("READY");
        Action work = () =>
        {
            new Box<int>().Work(seconds * 0.75);
            new Box<string>.Inner<double>().Work(seconds * 0.25);
        };
        work();
        Descend(150);
        for (int i = 0; i < 5; i++) Contend();
        for (int i = args.Length > 1 ? int.Parse(args[1]) : 20; i > 0; i--) Attempt();
        Allocate();
        for (int i = 0; i < 3; i++) GC.Collect();
        Console.WriteLine($"RESULT collections={GC.CollectionCount(0)} " +
                          $"paused_ms={GC.GetTotalPauseDuration().TotalMilliseconds:F3}");
    }
}
