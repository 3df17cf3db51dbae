// Mapped: spends its time in each kind of code that the runtime generates, until its input ends.
// Each line of input is a command, and is answered by "DONE n":
//   late     from now on, spin in Mapped.Late, which was never compiled before
//   dynamic  spin in dynamic methods churn_0, churn_1, ... which are freed one by one
//   unload   the same in collectible assemblies, as Churn0.Spin, Churn1.Spin, ...
using System;
using System.Collections.Concurrent;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

public static class Mapped
{
    interface IShape { long Area(long x); }
    class Square : IShape { public long Area(long x) => x * x; }
    class Strip : IShape { public long Area(long x) => x + 7; }
    class Dot : IShape { public long Area(long x) => x ^ 3; }

    class Box<T>
    {
        [MethodImpl(MethodImplOptions.NoInlining)]
        public long Work(long x)
        {
            for (int i = 0; i < 20_000; i++) x = x * 31 + i;
            return x;
        }
    }

    const int Generations = 30;
    static readonly IShape[] Shapes = { new Square(), new Strip(), new Dot() };
    static readonly object[] Kept = new object[64];
    static long sink;

    [DllImport("libc", EntryPoint = "strlen")]
    static extern nint Length(string text);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Arithmetic(long x)
    {
        for (int i = 0; i < 40_000; i++) x = x * 31 + (x >> 7);  // HOT LINE
        return x;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Dispatch(long x)
    {
        for (int i = 0; i < 5_000; i++)
        {
            x += Shapes[i % 3].Area(x);
            Kept[i % 64] = Shapes[i % 3];
        }
        return x;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Late(long x)
    {
        for (int i = 0; i < 200_000; i++) x = x * 33 + (x >> 5);
        return x;
    }

    static void EmitSpin(ILGenerator il, int turns)
    {
        var counter = il.DeclareLocal(typeof(int));
        var top = il.DefineLabel();
        il.MarkLabel(top);
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Ldc_I8, 31L);
        il.Emit(OpCodes.Mul);
        il.Emit(OpCodes.Starg_S, (byte)0);
        il.Emit(OpCodes.Ldloc, counter);
        il.Emit(OpCodes.Ldc_I4_1);
        il.Emit(OpCodes.Add);
        il.Emit(OpCodes.Dup);
        il.Emit(OpCodes.Stloc, counter);
        il.Emit(OpCodes.Ldc_I4, turns);
        il.Emit(OpCodes.Blt, top);
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Ret);
    }

    static Func<long, long> Dynamic(string name, int turns)
    {
        var method = new DynamicMethod(name, typeof(long), new[] { typeof(long) });
        EmitSpin(method.GetILGenerator(), turns);
        return method.CreateDelegate<Func<long, long>>();
    }

    static Func<long, long> Collectible(string name, int turns)
    {
        var type = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName(name), AssemblyBuilderAccess.RunAndCollect)
            .DefineDynamicModule(name).DefineType(name, TypeAttributes.Public);
        var method = type.DefineMethod("Spin", MethodAttributes.Public | MethodAttributes.Static,
            typeof(long), new[] { typeof(long) });
        EmitSpin(method.GetILGenerator(), turns);
        return type.CreateType().GetMethod("Spin").CreateDelegate<Func<long, long>>();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void SpinOnce(bool dynamic, int generation)
    {
        const int Turns = 20_000_000;
        sink += (dynamic ? Dynamic("churn_" + generation, Turns) : Collectible("Churn" + generation, Turns))(sink);
    }

    static void Churn(bool dynamic)
    {
        for (int generation = 0; generation < Generations; generation++)
        {
            SpinOnce(dynamic, generation);
            for (int i = 0; i < 4; i++)
            {
                GC.Collect();
                GC.WaitForPendingFinalizers();
            }
        }
    }

    public static void Main()
    {
        var commands = new BlockingCollection<string>();
        new Thread(() =>
        {
            while (Console.ReadLine() is string line) commands.Add(line);
            commands.CompleteAdding();
        }).Start();
        var emitted = Dynamic("emitted_spin", 20_000);
        var collectible = Collectible("Plugin", 20_000);
        var odd = new[] { Dynamic("two\nlines\u001b[31m", 1), Dynamic("f", 1) };
        var box = new Box<string>();
        bool late = false;
        for (int round = 0, done = 0; !commands.IsCompleted; round++)
        {
            sink += Arithmetic(sink) + Dispatch(sink) + emitted(sink) + collectible(sink) + box.Work(sink);
            for (int i = 0; i < 300; i++) sink += Length("text") + odd[i % 2](i);
            if (late) sink += Late(sink);
            if (round == 5_000) Console.WriteLine("READY");
            if (!commands.TryTake(out string command)) continue;
            if (command == "late") late = true;
            else Churn(command == "dynamic");
            Console.WriteLine("DONE " + ++done);
        }
    }
}
