// Crashes: dies in the way that a line of stdin names.   Usage: Crashes LIBRARY   (built from native/crashes.c)
// Truth: Main calls Fail, which dies that way just after a collection and a caught exception.
// Meanwhile "spinner" is in Spin and "sleeper" in Nap. It survives "child", and "storm N" (N faults
// that the runtime handles).
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;
using System.Threading.Tasks;

static unsafe class Crashes
{
    const MethodImplOptions Kept = MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization;

    static volatile bool spinning;
    static volatile string nothing = null;
    static int sink;

    [DllImport("crashes", EntryPoint = "die")] static extern int Die(string how);

    [MethodImpl(Kept)] static void Spin() { while (true) spinning = true; }
    [MethodImpl(Kept)] static void Nap() => Thread.Sleep(Timeout.Infinite);
    [MethodImpl(Kept)] static void Poke() => *(int*)0x7000_0000_0010 = 1;
    [MethodImpl(Kept)] static int Recurse(int depth) => Recurse(depth + 1) + 1;
    [MethodImpl(Kept)] static void Raise() => throw new InvalidOperationException("on purpose");
    [MethodImpl(Kept)] static void GiveUp() => Environment.FailFast("on purpose");

    static Thread Start(string name, ThreadStart work)
    {
        var thread = new Thread(work) { Name = name, IsBackground = true };
        thread.Start();
        return thread;
    }

    static void Storm(int count)
    {
        int nulls = 0;
        while (nulls < count)
        {
            try { sink += nothing.Length; } catch (NullReferenceException) { nulls++; }
        }
        Console.WriteLine($"RESULT nulls={nulls}");
    }

    static void Twice()
    {
        var both = new Barrier(2);
        ThreadStart work = () => { both.SignalAndWait(); Die("segv"); };
        Start("first", work);
        Start("second", work).Join();
    }

    static void Race()
    {
        var running = new ManualResetEventSlim();
        Start("racer", () => { running.Set(); Die("abort"); });
        running.Wait();
        Thread.Sleep(1000);
        Environment.Exit(0);
    }

    [MethodImpl(Kept)]
    static void Fail(string how)
    {
        switch (how.Split(' ')[0])
        {
            case "unsafe": Poke(); break;
            case "throw": Raise(); break;
            case "await": Task.Run(Raise).GetAwaiter().GetResult(); break;
            case "null": sink = nothing.Length; break;
            case "overflow": Recurse(0); break;
            case "failfast": GiveUp(); break;
            case "handler": try { sink = nothing.Length; } catch (NullReferenceException) { GiveUp(); } break;
            case "worker": Start("worker", Raise).Join(); break;
            case "pool": ThreadPool.QueueUserWorkItem(_ => Raise()); Nap(); break;
            case "twice": Twice(); break;
            case "race": Race(); break;
            case "storm": Storm(int.Parse(how.Split(' ')[1])); break;
            default: Console.WriteLine($"RESULT returned={Die(how)}"); break;
        }
    }

    static void Main(string[] args)
    {
        NativeLibrary.SetDllImportResolver(typeof(Crashes).Assembly, (_, _, _) => NativeLibrary.Load(args[0]));
        Thread sleeper = Start("sleeper", Nap);
        while (!sleeper.ThreadState.HasFlag(ThreadState.WaitSleepJoin)) Thread.Sleep(1);
        Console.WriteLine("READY");
        for (string how; (how = Console.ReadLine()) != null;)
        {
            Start("spinner", Spin);
            while (!spinning) Thread.Sleep(1);
            GC.Collect();
            try { int.Parse(how); } catch (FormatException) { sink++; }
            Fail(how);
        }
    }
}
