// Turnover: until it is killed, round N starts and joins a few threads, and emits the type GuestN in
// a collectible assembly. Its 400 methods call each other, from m0 to m399, and that one calls Spin.
// So each round that is sampled brings 400 new names. Prints "ROUND N" after each tenth.
using System;
using System.Diagnostics;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Threading;

public static class Turnover
{
    const int Methods = 400;
    static volatile int sink;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Spin()
    {
        for (var watch = Stopwatch.StartNew(); watch.ElapsedMilliseconds < 4; ) sink++;
    }

    static Action Guest(string name)
    {
        var type = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName(name), AssemblyBuilderAccess.RunAndCollect)
            .DefineDynamicModule(name).DefineType(name, TypeAttributes.Public);
        MethodInfo callee = typeof(Turnover).GetMethod(nameof(Spin));
        for (int number = Methods - 1; number >= 0; number--)
        {
            var method = type.DefineMethod("m" + number, MethodAttributes.Public | MethodAttributes.Static);
            method.SetImplementationFlags(MethodImplAttributes.NoInlining | MethodImplAttributes.NoOptimization);
            var il = method.GetILGenerator();
            il.Emit(OpCodes.Call, callee);
            il.Emit(OpCodes.Ret);
            callee = method;
        }
        return type.CreateType().GetMethod("m0").CreateDelegate<Action>();
    }

    static void Main()
    {
        Console.WriteLine("READY");
        for (int round = 1; ; round++)
        {
            for (int i = 0; i < 2; i++)
            {
                var worker = new Thread(() => sink++) { Name = "worker-" + round };
                worker.Start();
                worker.Join();
            }
            Guest("Guest" + round)();
            if (round % 10 != 0) continue;
            GC.Collect();
            Console.WriteLine($"ROUND {round}");
        }
    }
}
