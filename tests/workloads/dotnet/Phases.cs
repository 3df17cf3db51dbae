using System;
using System.Runtime.CompilerServices;
using System.Threading;

// Usage: dotnet Phases.dll [exit code]   (it ends with its input)
// Truth: the thread "worker" uses nearly all the CPU, in Spin(), which Early() calls until a line
// is read and Late() from then on. Each line is answered with "heard LINE". Two clerks, whose names
// are wide and would clear a screen, each allocate a long[] in Pack(), throw a Refused in Refuse(),
// and wait in Book() for a lock whose holder sleeps in Nap().
static class Phases
{
    sealed class Refused : Exception {}

    const MethodImplOptions Apart = MethodImplOptions.NoInlining;
    static readonly object Ledger = new object();
    static volatile bool heard;
    static volatile long[] parcel;
    static long sink;

    [MethodImpl(Apart)]
    static long Spin(long x)
    {
        for (int i = 0; i < 100_000; i++) { x ^= x << 13; x ^= x >>> 7; x ^= x << 17; }
        return x;
    }
    [MethodImpl(Apart)] static void Early() { while (!heard) sink = Spin(sink + 1); }
    [MethodImpl(Apart)] static void Late() { while (heard) sink = Spin(sink + 1); }
    static void Work() { Early(); Late(); }

    [MethodImpl(Apart)] static void Pack() { parcel = new long[8_000]; }
    [MethodImpl(Apart)] static void Refuse() { throw new Refused(); }
    [MethodImpl(Apart | MethodImplOptions.NoOptimization)] static void Nap() { Thread.Sleep(10); }
    [MethodImpl(Apart)] static void Book() { lock (Ledger) Nap(); }

    static void Serve()
    {
        while (true)
        {
            try
            {
                Pack();
                Book();
                Thread.Sleep(1);
                Refuse();
            }
            catch (Refused) {}
        }
    }

    static int Main(string[] args)
    {
        new Thread(Work) { Name = "worker", IsBackground = true }.Start();
        for (int i = 1; i <= 2; i++)
            new Thread(Serve) { Name = "\u66f8\u8a18\u001b[2J\n" + i, IsBackground = true }.Start();
        Console.WriteLine("READY");
        for (string line; (line = Console.ReadLine()) != null; heard = true)
            Console.WriteLine("heard " + line);
        return args.Length > 0 ? int.Parse(args[0]) : 0;
    }
}
