// Churn: does all that a profiler watches, and checks its own results.   Usage: Churn PAUSE_MS
// Truth: until its input ends, threads compute, allocate, contend and throw, short threads come and
// go, and assemblies are loaded and dropped. Each thread pauses so long between its steps. Every
// result is compared with one from before READY, and a wrong one prints WRONG. A line of input is
// answered by "ALIVE line" once every thread has made a step. All other output is the same in every run.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;
using System.Threading;

public static class Guest
{
    public static ulong Run(ulong x)
    {
        for (int i = 0; i < 200_000; i++) x = x * 31 + (x >> 17);
        return x;
    }
}

static class Churn
{
    const int Seeds = 16, Kinds = 4;
    static readonly ulong[,] expected = new ulong[Kinds, Seeds];
    static readonly long[] steps = new long[Kinds];
    static readonly object[] kept = new object[512];
    static readonly object monitor = new();

    static ulong Spin(ulong x, int rounds)
    {
        for (int i = 0; i < rounds; i++) { x ^= x << 13; x ^= x >> 7; x ^= x << 17; }
        return x;
    }

    static ulong Probed(ulong x) => Spin(x, 5_000);

    static ulong Descend(int depth, ulong x) => depth == 0 ? Probed(x) : Descend(depth - 1, x + 1) + (ulong)depth;

    static ulong Allocate(ulong x)
    {
        for (int i = 0; i < 8; i++)
        {
            var numbers = new ulong[16 << i];
            numbers[i] = x;
            kept[x >> 55] = numbers;
            x = Spin(numbers[i], 1_000);
        }
        return x;
    }

    static ulong Contend(ulong x)
    {
        lock (monitor) return Spin(x, 2_000);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static ulong Fail(ulong x)
    {
        try
        {
            if ((x & 15) == 0) throw new InvalidOperationException("step " + x);
            ulong[] none = (x & 15) == 1 ? null : new ulong[1];
            return x + (ulong)none.Length;
        }
        catch (Exception thrown) when (thrown is InvalidOperationException or NullReferenceException)
        {
            return x + 7;
        }
    }

    static ulong Work(ulong x)
    {
        for (int i = 0; i < 16; i++) x = Fail(Contend(Allocate(Descend((int)(x & 31), x))));
        return x;
    }

    static ulong Step(int kind, ulong seed)
    {
        if (kind < 2) return Work(seed + (ulong)kind);
        ulong result = 0;
        if (kind == 2)
        {
            var context = new AssemblyLoadContext("guest", isCollectible: true);
            result = context.LoadFromAssemblyPath(typeof(Guest).Assembly.Location).GetType(nameof(Guest))
                .GetMethod(nameof(Guest.Run)).CreateDelegate<Func<ulong, ulong>>()(seed);
            context.Unload();
            return result;
        }
        var brief = new Thread(() => result = Spin(seed, 100_000)) { Name = "brief" };
        brief.Start();
        brief.Join();
        return result;
    }

    static void Repeat(int kind, int pauseMs)
    {
        for (long round = 0; ; round = Interlocked.Increment(ref steps[kind]))
        {
            int seed = (int)(round % Seeds);
            if (Step(kind, (ulong)seed + 1) != expected[kind, seed]) Console.WriteLine($"WRONG {kind}");
            if (kind == 2 && round % 10 == 9) GC.Collect();
            if (kind >= 2 || pauseMs > 0) Thread.Sleep(kind < 2 ? pauseMs : 10 + 10 * pauseMs);
        }
    }

    static void Main(string[] args)
    {
        int pauseMs = int.Parse(args[0]);
        for (int kind = 0; kind < Kinds; kind++)
        {
            for (int seed = 0; seed < Seeds; seed++) expected[kind, seed] = Step(kind, (ulong)seed + 1);
            int own = kind;
            new Thread(() => Repeat(own, pauseMs)) { Name = "churn-" + kind, IsBackground = true }.Start();
        }
        Console.WriteLine("READY");
        for (string line; (line = Console.ReadLine()) != null; )
        {
            var before = (long[])steps.Clone();
            for (int kind = 0; kind < Kinds; kind++)
            {
                while (Interlocked.Read(ref steps[kind]) == before[kind]) Thread.Sleep(1);
            }
            Console.WriteLine("ALIVE " + line);
        }
        for (int kind = 0; kind < Kinds; kind++) Console.WriteLine(Step(kind, 99));
    }
}
