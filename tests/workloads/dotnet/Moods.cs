// Moods: it is idle but for the commands on its input, and prints "DONE" after each.
//   early MS, late MS   spin in that method
//   outage N, hiccup N  throw and catch that exception N times
//   quick N, slow MS    call Cart.Total N times, or once for that long
//   hoard MB, keep MB   allocate in that method, and hold on to it
//   gorge N             hoard until the heap is exhausted, and let go, N times
//   collect N           run N full collections
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Threading;
using static System.Runtime.CompilerServices.MethodImplOptions;

public static class Moods
{
    class Outage : Exception {}
    class Hiccup : Exception {}

    static class Cart
    {
        [MethodImpl(NoInlining)]
        public static int Total(int ms)
        {
            if (ms != 0) Thread.Sleep(ms);
            return ms;
        }
    }

    static readonly List<byte[]> Held = new();
    static volatile int sink;

    [MethodImpl(NoInlining)]
    static void Spin(int ms)
    {
        for (var watch = Stopwatch.StartNew(); watch.ElapsedMilliseconds < ms; )
        {
            for (int i = 0; i < 1000; i++) sink++;
        }
    }
    [MethodImpl(NoInlining | NoOptimization)] static void Early(int ms) => Spin(ms);
    [MethodImpl(NoInlining | NoOptimization)] static void Late(int ms) => Spin(ms);
    [MethodImpl(NoInlining)] static void Hoard(int mb) { for (int i = 0; i < mb * 64; i++) Held.Add(new byte[16 << 10]); }
    [MethodImpl(NoInlining)] static void Keep(int mb) { for (int i = 0; i < mb * 64; i++) Held.Add(new byte[16 << 10]); }

    static void Gorge()
    {
        try { Hoard(1 << 20); }
        catch (OutOfMemoryException) { Held.Clear(); }
    }

    static void Fail(bool outage)
    {
        try { throw outage ? new Outage() : new Hiccup(); }
        catch (Exception) { sink++; }
    }

    [MethodImpl(NoInlining)]
    static void Obey(string command, int amount)
    {
        switch (command)
        {
            case "early": Early(amount); break;
            case "late": Late(amount); break;
            case "hoard": Hoard(amount); break;
            case "keep": Keep(amount); break;
            case "gorge": while (amount-- > 0) Gorge(); break;
            case "slow": Cart.Total(amount); break;
            case "quick": while (amount-- > 0) Cart.Total(0); break;
            case "collect": while (amount-- > 0) GC.Collect(); break;
            default: while (amount-- > 0) Fail(command == "outage"); break;
        }
    }

    static void Main()
    {
        Cart.Total(0);
        Console.WriteLine("READY");
        for (string line; (line = Console.ReadLine()) != null; Console.WriteLine("DONE"))
        {
            string[] words = line.Split(' ');
            Obey(words[0], int.Parse(words[1]));
        }
    }
}
