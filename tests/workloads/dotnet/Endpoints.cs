// Endpoints: labelled requests on a shared pool.   Usage: Endpoints MODE [CPU seconds]
// Truth: as in ../jvm/Endpoints.java. In the mode "async", in place of "virtual", a request awaits
// between its parts and hands one to Task.Run, and the chores set ThreadLabel kind=chore.
// "reloads" uses 40 copies of the API, one after another, and prints how many hubs they have left.
using System;
using System.IO;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using System.Threading;
using System.Threading.Tasks;

static class Endpoints
{
    const int ProcessClock = 2, ThreadClock = 3, InFlight = 16;
    const MethodImplOptions Apart = MethodImplOptions.NoInlining;
    static readonly object Lock = new();
    static long cartNs, payNs, endNs;
    static volatile int sink;
    static volatile object kept;

    [DllImport("libc")] static extern int clock_gettime(int clock, long[] time);

    static long CpuNs(int clock)
    {
        var time = new long[2];
        clock_gettime(clock, time);
        return time[0] * 1_000_000_000 + time[1];
    }

    static bool GoesOn() => CpuNs(ProcessClock) < endNs;

    [MethodImpl(Apart | MethodImplOptions.AggressiveOptimization)]
    static int Spin(int rounds)
    {
        ulong x = (ulong)sink | 1;
        for (int i = 0; i < rounds; i++) { x ^= x << 13; x ^= x >> 7; x ^= x << 17; }
        return (int)x;
    }

    [MethodImpl(Apart)] static void Cart(int rounds) => sink = Spin(3 * rounds);
    [MethodImpl(Apart)] static void Pay(int rounds) => sink = Spin(rounds);
    [MethodImpl(Apart)] static void Chore() => sink = Spin(200_000);

    static void Part(bool cart, int rounds)
    {
        long start = CpuNs(ThreadClock);
        if (cart) Cart(rounds); else Pay(rounds);
        Interlocked.Add(ref cart ? ref cartNs : ref payNs, CpuNs(ThreadClock) - start);
    }

    static async Task Request(long number, int rounds, bool awaits)
    {
        bool cart = number % 2 == 0;
        using var endpoint = Hotwick.Label("endpoint", cart ? "/cart" : "/pay");
        using var span = Hotwick.Span($"{(cart ? "ca" : "ba")}{number:x30}", $"{number:x16}");
        using (Hotwick.Label("endpoint", "/inner")) sink++;
        Part(cart, rounds);
        if (awaits) await Task.Yield();
        Part(cart, rounds);
        if (awaits) await Task.Delay(1);
        Part(cart, rounds);
        if (awaits) await Task.Run(() => Part(cart, rounds)); else Part(cart, rounds);
    }

    static void LabelledChore()
    {
        using (Hotwick.ThreadLabel("kind", "chore")) Chore();
    }

    static void Serve(bool awaits)
    {
        var room = new SemaphoreSlim(InFlight);
        var random = new Random(1);
        for (long next = 1; GoesOn(); next++)
        {
            long number = next;
            int rounds = 100_000 + random.Next(200_000);
            room.Wait();
            Task.Run(async () => { await Request(number, rounds, awaits); room.Release(); });
            Task.Run(awaits ? LabelledChore : Chore);
        }
        for (int i = 0; i < InFlight; i++) room.Wait();
        Console.WriteLine($"RESULT cart={100.0 * cartNs / (cartNs + payNs):F2}");
    }

    [MethodImpl(Apart)]
    static void CartEvents()
    {
        for (int i = 0; i < 64; i++) kept = new byte[64 << 10];
        try { throw new InvalidOperationException(); } catch (InvalidOperationException e) { kept = e; }
        lock (Lock) { sink = Spin(3_000_000); Thread.Sleep(5); }
        Thread.Sleep(1);
        sink++;
    }

    [MethodImpl(Apart)]
    static void PayEvents()
    {
        lock (Lock) sink++;
        Thread.Sleep(1);
        sink++;
    }

    static void Events()
    {
        var pay = new Thread(() =>
        {
            Hotwick.SetLabel("endpoint", "/pay");
            while (GoesOn()) PayEvents();
        });
        pay.Start();
        while (GoesOn())
        {
            using (Hotwick.Label("endpoint", "/cart")) CartEvents();
        }
        pay.Join();
    }

    [MethodImpl(Apart)]
    static void Flip(string a, string b)
    {
        for (int i = 0; i < 10_000; i++)
        {
            Hotwick.SetLabel("run", a);
            Hotwick.SetSpan(ulong.MaxValue, ulong.MaxValue, ulong.MaxValue);
            Hotwick.SetLabel("run", b);
            Hotwick.SetSpan(0x1111111111111111, 0x1111111111111111, 0x1111111111111111);
        }
    }

    static void Storm()
    {
        string a = new('a', 100), b = new('b', 60);
        while (GoesOn())
        {
            foreach (var work in new ThreadStart[] { () => Flip(a, b), () => { for (int i = 0; i < 8; i++) Chore(); } })
            {
                var thread = new Thread(work);
                thread.Start();
                thread.Join();
            }
        }
    }

    static void Hostile()
    {
        Hotwick.SetLabel("</script><b>", "\u001b[2J\"');--\n<img src=x onerror=alert(1)>");
        Hotwick.SetLabel("thread", "mine");
        Hotwick.SetLabel("thread.name", "mine too");
        Hotwick.SetLabel("long", "x" + new string('\u00e9', 100));
        Hotwick.SetLabel("a-key-that-is-longer-than-32-bytes", "refused");
        Hotwick.SetLabel("", "refused");
        Hotwick.SetSpan("not hex", "refused");
        for (int i = 4; i <= Hotwick.MaxLabels; i++) Hotwick.SetLabel("key" + i, "value");
        while (GoesOn()) Cart(100_000);
    }

    static void Reloads()
    {
        for (int copy = 0; copy < 40; copy++)
        {
            var context = new AssemblyLoadContext(null, true);
            context.LoadFromAssemblyPath(typeof(Hotwick).Assembly.Location).GetType("Hotwick")
                .GetMethod("SetLabel").Invoke(null, new object[] { "copy", "gone" });
            context.Unload();
        }
        Console.WriteLine($"RESULT hubs={File.ReadLines("/proc/self/maps").Count(line => line.Contains("hotwick-dotnet"))}");
        do Chore(); while (GoesOn());
    }

    static void Main(string[] args)
    {
        if (args[0] == "events")
        {
            var sleeper = new Thread(() =>
            {
                Hotwick.SetLabel("role", "sleeper");
                sink = 1;
                Thread.Sleep(3_600_000);
            }) { IsBackground = true, Name = "sleeper" };
            sleeper.Start();
            while (sink == 0) Thread.Yield();
        }
        if (args[0] == "late")
        {
            Console.WriteLine("WAITING");
            Console.ReadLine();
        }
        endNs = CpuNs(ProcessClock) + (long)(1e9 * (args.Length > 1 ? double.Parse(args[1]) : 5));
        Console.WriteLine("READY");
        switch (args[0])
        {
            case "events": Events(); break;
            case "storm": Storm(); break;
            case "reloads": Reloads(); break;
            case "hostile": Hostile(); break;
            default: Serve(args[0] == "async"); break;
        }
    }
}
