// Usage: Faults CLASS
//
// Calls each method of one of the classes below, and prints what it gives or throws.
using System;
using System.IO;
using System.Reflection;
using System.Threading.Tasks;

enum Level : sbyte { None, Low = -3, High = 7 }

static class Numbers
{
    public static byte Byte() => 0;
    public static long Long() => 0;
    public static nuint Native() => 0;
    public static float Float() => 0;
    public static decimal Decimal() => 0;
    public static char Char() => '0';
    public static string String() => null;
    public static object Object() => null;
    public static int? Nullable() => null;
    public static Level Enum() => 0;
    public static DayOfWeek? ForeignEnum() => null;
    public static Task<int> Task() => System.Threading.Tasks.Task.FromResult(0);
    public static async ValueTask<double?> ValueTask() => await Task();
}

static class Levels
{
    public static Level Plain() => 0;
    public static async Task<Level?> Later() { await Task.Yield(); return null; }
}

static class Nothings
{
    public static string String() => "something";
    public static int? Nullable() => 1;
    public static Task<Uri> Later() => Task.FromResult(new Uri("file:///"));
}

static class Voids
{
    public static void Plain() => throw new NotSupportedException();
    public static async Task Later() { await Task.Yield(); Plain(); }
    public static ValueTask Soon() => throw new NotSupportedException();
}

static class Outs
{
    public static string Use()
    {
        (string name, Guid id, int kept) = ("stale", Guid.NewGuid(), 4);
        return $"{TryFind(out name, out id, ref kept)} {name ?? "null"} {id == Guid.Empty} {kept}";
    }

    static bool TryFind<T>(out string name, out T id, ref int kept) => throw new NotSupportedException();
}

static class Throwers
{
    public static int Plain() => 0;
    public static async Task<int> Later() { await Task.Yield(); return 0; }
    public static async ValueTask Soon() => await Task.Yield();
}

static class Misfits
{
    static int number;

    public static byte Byte() => 0;
    public static ref int Reference() => ref number;
    public static Guid Struct() => default;
    public static void Void() { }
    public static T Generic<T>() => default;
    public static int Fits() => 0;
}

static class Faults
{
    public class OwnException(string message) : IOException(message);
    class HiddenException : Exception;

    static void Main(string[] args)
    {
        foreach (var method in Type.GetType(args[0]).GetMethods(BindingFlags.Public | BindingFlags.Static))
            Console.WriteLine($"GIVES {method.Name}={Outcome(method)}");
    }

    static string Outcome(MethodInfo method)
    {
        try
        {
            if (method.IsGenericMethod) method = method.MakeGenericMethod(typeof(int));
            object result = method.Invoke(null, null);
            if (result?.GetType().GetMethod("AsTask") is { } asTask) result = asTask.Invoke(result, null);
            if (result is not Task task) return $"{result ?? "null"}";
            task.Wait();
            return !method.ReturnType.IsGenericType ? "done"
                : $"{task.GetType().GetProperty("Result").GetValue(task) ?? "null"}";
        }
        catch (Exception error)
        {
            string where = error is AggregateException ? "task" : "call";
            return $"{where} {error.InnerException.GetType().Name}: {error.InnerException.Message}";
        }
    }
}
