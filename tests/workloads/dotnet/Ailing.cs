// Usage: Ailing MODE   (it runs until it is ended)
// Truth: each mode has one ailment, or looks like one that it does not have.
//   churn    Churn replaces the nodes of a large live graph, so collecting takes much of the time.
//   leak     Leak adds 10 MB/s of byte[] to KEPT, among garbage.
//   storm    Fail throws thousands of Ailing.Refused a second.
//   starve   Tasks that sleep in Block queue for the thread pool.
//   busy     Tasks queue for the pool, but they compute, in Crunch.
//   healthy  It computes in Crunch, fills a bounded cache, takes a lock that is free, throws
//            20 times a second, and has a pool with sleeping tasks and free threads.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Threading;

static class Ailing
{
    const MethodImplOptions Frame = MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization;

    sealed class Refused() : Exception("not today");
    sealed class Node { public Node Next; }

    static readonly List<byte[]> KEPT = new();
    static readonly Node[] graph = new Node[200_000];
    static readonly byte[][] cache = new byte[4][];
    public static long Sink;
    public static object Garbage;

    [MethodImpl(Frame)]
    static void Crunch()
    {
        long value = Sink;
        for (int i = 0; i < 1_000_000; i++) value = value * 31 + (value >>> 7);
        Sink = value;
    }

    [MethodImpl(Frame)]
    static void Churn(int round)
    {
        for (int i = 0; i < 10_000; i++)
            graph[(round * 10_000L + i) * 7919 % graph.Length] = new Node { Next = new Node() };
    }

    [MethodImpl(Frame)] static void Leak() => KEPT.Add(new byte[50_000]);
    [MethodImpl(Frame)] static void Fail() => throw new Refused();
    [MethodImpl(Frame)] static void Block(int milliseconds) => Thread.Sleep(milliseconds);

    static void TryOnce()
    {
        try { Fail(); } catch (Refused) { Sink++; }
    }

    static void Round(string mode, int round)
    {
        switch (mode)
        {
            case "churn":
                Churn(round);
                break;
            case "leak":
                Leak();
                for (int i = 0; i < 10; i++) Garbage = new byte[50_000];
                Block(5);
                break;
            case "storm":
                for (int i = 0; i < 50; i++) TryOnce();
                Block(5);
                break;
            case "starve":
                ThreadPool.QueueUserWorkItem(_ => Block(500));
                Block(10);
                break;
            case "busy":
                // The queue grows, however fast the machine is.
                for (long queued = ThreadPool.PendingWorkItemCount; queued < 200 + 10 * round; queued++)
                    ThreadPool.QueueUserWorkItem(_ => Crunch());
                Block(10);
                break;
            default:
                Crunch();
                lock (cache) cache[round % cache.Length] = new byte[50_000];
                if (round % 8 == 0)
                {
                    TryOnce();
                    ThreadPool.QueueUserWorkItem(_ => Block(20));
                }
                Block(3);
                break;
        }
    }

    static void Main(string[] args)
    {
        ThreadPool.SetMinThreads(3, 3);
        ThreadPool.SetMaxThreads(Math.Max(3, Environment.ProcessorCount), 1000);
        int round = 0;
        int warm = args[0] == "healthy" ? 2000 : 700;
        for (var clock = Stopwatch.StartNew(); clock.ElapsedMilliseconds < warm;) Round(args[0], round++);
        Console.WriteLine("READY");
        while (true) Round(args[0], round++);
    }
}
