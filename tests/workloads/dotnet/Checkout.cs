// Checkout: a small server whose requests are slow without using the CPU.
// Usage: Checkout [requests]   (it serves them at the end of its input)
// Truth: on four threads of the pool, each request waits in Reserve for the Checkout.Stock, which its
// holder keeps while it sleeps in Query, and throws one Checkout.BadCoupon in Redeem. At the end it
// asks for a collection, which a catalogue outlives.
using System;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;

static class Checkout
{
    const MethodImplOptions Frame = MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization;

    sealed class Stock { }
    sealed class BadCoupon(string message) : Exception(message);

    static readonly Stock stock = new();

    [MethodImpl(Frame)] static void Query() => Thread.Sleep(20);

    [MethodImpl(Frame)]
    static void Reserve()
    {
        lock (stock)
        {
            Query();
        }
    }

    [MethodImpl(Frame)] static void Redeem() => throw new BadCoupon("coupon \u001b[2J has expired");

    [MethodImpl(Frame)]
    static void Handle()
    {
        Reserve();
        try { Redeem(); } catch (BadCoupon) { }
    }

    static void Main(string[] args)
    {
        int requests = args.Length > 0 ? int.Parse(args[0]) : 50;
        ThreadPool.SetMinThreads(4, 4);
        ThreadPool.SetMaxThreads(4, 4);
        Console.WriteLine("READY");
        while (Console.In.Read() >= 0) { }
        Task.WaitAll(Enumerable.Range(0, requests).Select(_ => Task.Run(Handle)).ToArray());
        // .NET samples about every 100 KB, so nothing smaller is sure to be seen alive.
        var catalogue = new byte[256 << 10];
        GC.Collect();
        GC.KeepAlive(catalogue);
    }
}
