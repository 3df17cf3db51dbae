// StubFaults: null references that are met in the runtime's stubs, which have no frames.
// Truth: Main > Catch > Store and Main > Catch > Dispatch each throw 10 times.
using System;
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

class StubFaults : IDisposable
{
    static int calls;
    object kept;

    public void Dispose() => GC.KeepAlive(kept);

    // The counts keep these from becoming tail calls.
    [MethodImpl(NoInlining | AggressiveOptimization)] static void Store(StubFaults target) { target.kept = target; calls++; }
    [MethodImpl(NoInlining | AggressiveOptimization)] static void Dispatch(IDisposable target) { target.Dispose(); calls++; }

    [MethodImpl(NoInlining)]
    static void Catch(StubFaults target)
    {
        try { Store(target); } catch (NullReferenceException) { }
        try { Dispatch(target); } catch (NullReferenceException) { }
    }

    static void Main()
    {
        Console.WriteLine("READY");
        // The first calls have the stubs made.
        for (int i = 0; i < 15; i++) Catch(i < 5 ? new StubFaults() : null);
        Console.WriteLine($"RESULT calls={calls}");
    }
}
