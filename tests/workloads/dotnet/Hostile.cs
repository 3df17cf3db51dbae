// Hostile: names that break formats and move cursors.   Usage: Hostile
// Truth: a thread named Text is busy below the method Name of the type "Type" + Name, and there throws
// one of that type, with the message Text. C# has no way to write such names, so the type is emitted.
using System;
using System.Reflection;
using System.Reflection.Emit;
using System.Threading;

public static class Hostile
{
    const string Name = "\"q' \\ &amp \n\t\u001bc\u009b2J\u202e \U0001f525";
    const string Text = Name + ";\r\u001b[2J</script><img src=x>";

    static volatile int sink;

    public static void Work()
    {
        for (int i = 0; i < 100_000_000; i++) sink += i;
    }

    static Type Emit()
    {
        TypeBuilder type = AssemblyBuilder.DefineDynamicAssembly(new("Emitted"), AssemblyBuilderAccess.Run)
            .DefineDynamicModule("Emitted").DefineType("Type" + Name, TypeAttributes.Public, typeof(Exception));
        ConstructorBuilder constructor = type.DefineConstructor(MethodAttributes.Public, CallingConventions.Standard, []);
        ILGenerator code = constructor.GetILGenerator();
        code.Emit(OpCodes.Ldarg_0);
        code.Emit(OpCodes.Ldstr, Text);
        code.Emit(OpCodes.Call, typeof(Exception).GetConstructor([typeof(string)]));
        code.Emit(OpCodes.Ret);

        code = type.DefineMethod(Name, MethodAttributes.Public | MethodAttributes.Static).GetILGenerator();
        code.Emit(OpCodes.Call, typeof(Hostile).GetMethod(nameof(Work)));
        code.Emit(OpCodes.Newobj, constructor);
        code.Emit(OpCodes.Throw);
        return type.CreateType();
    }

    static void Main()
    {
        Action work = Emit().GetMethod(Name).CreateDelegate<Action>();
        Console.WriteLine("READY");
        new Thread(() => { try { work(); } catch (Exception) { sink = 0; } }) { Name = Text }.Start();
    }
}
