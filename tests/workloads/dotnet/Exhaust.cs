// Usage: DOTNET_GCHeapHardLimit=4000000 dotnet Exhaust.dll heap|storm|threads < go
// Truth: once its input ends, it runs out of that resource, catches the exception and goes on.
//   heap     Once, under Hoard(). Then three quarters of the heap are from Bulk(), and one from
//            Extra(); all of that is freed straight after. Waste() allocates most, and keeps none.
//   storm    100 times in Huge().
//   threads  Once in Spawn().
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

static class Exhaust
{
    const MethodImplOptions Apart = MethodImplOptions.NoInlining;
    static volatile object sink;

    [DllImport("libc")] static extern int setrlimit(int resource, long[] limits);

    [MethodImpl(Apart)] static object Bulk() => new byte[3 << 10];
    [MethodImpl(Apart)] static object Extra() => new long[128];
    [MethodImpl(Apart)] static void Waste() => sink = new int[2 << 10];
    [MethodImpl(Apart)] static void Huge() => sink = new byte[1 << 30];

    [MethodImpl(Apart)]
    static void Spawn()
    {
        const int AddressSpace = 9;
        setrlimit(AddressSpace, new[] { Process.GetCurrentProcess().VirtualMemorySize64 + (1L << 30), -1 });
        new Thread(() => { }, int.MaxValue).Start();
    }

    [MethodImpl(Apart)]
    static void Hoard()
    {
        for (var all = new List<object>(); ; Waste())
        {
            all.Add(Bulk());
            all.Add(Extra());
        }
    }

    static void Main(string[] args)
    {
        string mode = args[0];
        Console.WriteLine("READY");
        Console.In.ReadToEnd();
        int errors = 0;
        for (int round = mode == "storm" ? 100 : 1; round > 0; round--)
        {
            try
            {
                if (mode == "heap") Hoard();
                if (mode == "storm") Huge();
                if (mode == "threads") Spawn();
            }
            catch (OutOfMemoryException)
            {
                errors++;
            }
        }
        GC.Collect();
        Console.WriteLine($"RESULT errors={errors}");
    }
}
