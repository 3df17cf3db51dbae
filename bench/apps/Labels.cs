// Prints the nanoseconds of each call of Hotwick.cs. A scope sets, and then puts back.
using System;
using System.Diagnostics;
using System.Threading;

static class Labels
{
    const int Batches = 500, Calls = 10_000;
    static readonly string[] Values = { "/api/cart/items1", "/api/cart/items2", "/api/cart/items3", "/api/cart/items4" };
    static readonly AsyncLocal<string> Bare = new(_ => { });

    static double Batch(Action<int> work)
    {
        long start = Stopwatch.GetTimestamp();
        for (int call = 0; call < Calls; call++) work(call);
        return Stopwatch.GetElapsedTime(start).TotalNanoseconds / Calls;
    }

    static void Measure(string name, Action<int> work)
    {
        for (var clock = Stopwatch.StartNew(); clock.ElapsedMilliseconds < 1000;) Batch(work);
        var times = new double[Batches];
        for (int at = 0; at < Batches; at++) times[at] = Batch(work);
        Array.Sort(times);
        Console.WriteLine($"RESULT {name}={times[Batches / 2]:F1}");
        Hotwick.ClearLabel("endpoint");
    }

    static void Main()
    {
        Hotwick.SetLabel("tenant", "other");
        Measure("ThreadLabel_and_Dispose", call => Hotwick.ThreadLabel("endpoint", Values[call & 3]).Dispose());
        Measure("SetLabel", call => Hotwick.SetLabel("endpoint", Values[call & 3]));
        Measure("SetSpan", call => Hotwick.SetSpan(1, (ulong)call, 1));
        Hotwick.ClearLabels();
        Measure("a_bare_AsyncLocal", call => Bare.Value = Values[call & 3]);
    }
}
