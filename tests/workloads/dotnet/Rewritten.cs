// Usage: Rewritten ASSEMBLY PREFIX
//
// Has the JIT compile each method of the assembly whose type's name starts with PREFIX, and then
// works with System.Linq and System.Text.Json. A generic method is compiled for a struct and for a
// class, as far as its constraints allow. It prints a line for each method that is INVALID, that is
// UNTRIED for want of type arguments, or whose first code was KEPT; and then what the work gives.
//
// Without tiers, only a profiler's ReJIT makes a later version of a method.
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Diagnostics.Tracing;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Text.Json;
using System.Text.Json.Nodes;
using System.Text.Json.Serialization;
using System.Text.Json.Serialization.Metadata;
using System.Threading;
using System.Threading.Tasks;

static class Rewritten
{
    const BindingFlags Declared = BindingFlags.DeclaredOnly | BindingFlags.Public |
        BindingFlags.NonPublic | BindingFlags.Static | BindingFlags.Instance;

    static void Main(string[] args)
    {
        var assembly = File.Exists(args[0]) ? Assembly.LoadFrom(args[0]) : Assembly.Load(args[0]);
        using var versions = new Versions();
        var chooser = new Chooser(assembly);
        var compiled = new List<MethodBase>();
        foreach (var type in assembly.GetTypes())
        {
            if (!type.FullName.StartsWith(args[1])) continue;
            foreach (var member in type.GetMembers(Declared))
            {
                if (member is MethodBase method && method.GetMethodBody() != null &&
                    Compile(method, chooser)) compiled.Add(method);
            }
        }
        versions.CatchUp();
        foreach (var method in compiled)
        {
            if (versions.HasLater(method)) continue;
            Tell(method.IsDefined(typeof(AsyncStateMachineAttribute)) ? "KEPT async" : "KEPT", method);
        }
        Console.WriteLine($"RESULT compiled={compiled.Count}");
        Work.Query();
        Work.Serialize().Wait();
    }

    static void Tell(string verdict, MethodBase method) =>
        Console.WriteLine($"{verdict} {method.DeclaringType.FullName}.{method.Name}");

    static bool Compile(MethodBase method, Chooser chooser)
    {
        var ofType = method.DeclaringType.GetGenericArguments();
        Type[] parameters = method.IsGenericMethod ? [.. ofType, .. method.GetGenericArguments()] : ofType;
        bool tried = false;
        foreach (var arguments in chooser.Choose(parameters))
        {
            tried = true;
            try
            {
                var type = method.DeclaringType;
                if (ofType.Length > 0) type = type.MakeGenericType(arguments[..ofType.Length]);
                var closed = MethodBase.GetMethodFromHandle(method.MethodHandle, type.TypeHandle);
                if (method.IsGenericMethod)
                    closed = ((MethodInfo)closed).MakeGenericMethod(arguments[ofType.Length..]);
                // A virtual method is not compiled until it has an entry point.
                closed.MethodHandle.GetFunctionPointer();
                RuntimeHelpers.PrepareMethod(closed.MethodHandle,
                                             Array.ConvertAll(arguments, one => one.TypeHandle));
            }
            catch (Exception error)
            {
                Tell($"INVALID ({error.GetType().Name})", method);
            }
        }
        if (!tried) Tell("UNTRIED", method);
        return tried;
    }
}

// Finds type arguments that meet their constraints.
sealed class Chooser(Assembly assembly)
{
    static readonly Type[] Plain =
        [typeof(int), typeof(string), typeof(Stream), typeof(double), typeof(DayOfWeek),
         typeof(Context), typeof(Resolver)];

    sealed class Resolver : ReferenceResolver
    {
        public override void AddReference(string id, object value) { }
        public override string GetReference(object value, out bool exists) => throw new NotSupportedException();
        public override object ResolveReference(string id) => null;
    }

    sealed class Context() : JsonSerializerContext(null)
    {
        protected override JsonSerializerOptions GeneratedSerializerOptions => null;
        public override JsonTypeInfo GetTypeInfo(Type type) => null;
    }

    public List<Type[]> Choose(Type[] parameters)
    {
        if (parameters.Length == 0) return [[]];
        var found = new List<Type[]>();
        foreach (var seed in Plain)
        {
            if (found.Count == 2) break;
            var choice = new Dictionary<Type, Type>();
            foreach (var parameter in parameters) choice[parameter] = seed;
            for (int round = 0; round < 2; round++)
            {
                foreach (var parameter in parameters) Mend(parameter, seed, choice);
            }
            if (Array.TrueForAll(parameters, parameter => Fits(parameter, choice)))
                found.Add(Array.ConvertAll(parameters, parameter => choice[parameter]));
        }
        return found;
    }

    void Mend(Type parameter, Type seed, Dictionary<Type, Type> choice)
    {
        foreach (var candidate in Candidates(parameter, seed, choice))
        {
            choice[parameter] = candidate ?? seed;
            if (Fits(parameter, choice)) return;
        }
        choice[parameter] = seed;
    }

    IEnumerable<Type> Candidates(Type parameter, Type seed, Dictionary<Type, Type> choice)
    {
        yield return choice[parameter];
        foreach (var type in Plain) yield return type;
        foreach (var type in assembly.GetTypes())
        {
            if (type.IsValueType && !type.IsByRefLike) yield return Close(type, _ => seed);
        }
        foreach (var type in parameter.GetGenericParameterConstraints())
        {
            var bound = Close(type, other => choice[other]);
            // An interface does not implement its own static members.
            if (bound is { IsInterface: false } || bound?.GetMethods(BindingFlags.Static | BindingFlags.Public) is [])
                yield return bound;
        }
    }

    static bool Fits(Type parameter, Dictionary<Type, Type> choice)
    {
        var type = choice[parameter];
        bool Needs(GenericParameterAttributes need) => (parameter.GenericParameterAttributes & need) != 0;
        if (type.IsValueType
            ? Needs(GenericParameterAttributes.ReferenceTypeConstraint)
            : Needs(GenericParameterAttributes.NotNullableValueTypeConstraint) ||
              Needs(GenericParameterAttributes.DefaultConstructorConstraint) &&
              type.GetConstructor([]) == null) return false;
        return Array.TrueForAll(parameter.GetGenericParameterConstraints(),
                                bound => Close(bound, other => choice[other])?.IsAssignableFrom(type) == true);
    }

    // Null if the arguments do not fit.
    static Type Close(Type type, Func<Type, Type> argumentFor)
    {
        if (type.IsGenericParameter) return argumentFor(type);
        if (!type.ContainsGenericParameters) return type;
        if (type.IsArray) return Close(type.GetElementType(), argumentFor)?.MakeArrayType();
        try
        {
            return type.GetGenericTypeDefinition().MakeGenericType(
                Array.ConvertAll(type.GetGenericArguments(), inner => Close(inner, argumentFor)));
        }
        catch (ArgumentException)
        {
            return null;
        }
    }
}

// Hears which methods the JIT compiles a later version of.
sealed class Versions : EventListener
{
    readonly ConcurrentDictionary<(string, int), bool> later = new();
    readonly ManualResetEventSlim caughtUp = new();

    public bool HasLater(MethodBase method) => later.ContainsKey((method.Name, method.MetadataToken));

    public void CatchUp()
    {
        LastToCompile();
        caughtUp.Wait();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void LastToCompile() { }

    protected override void OnEventSourceCreated(EventSource source)
    {
        const EventKeywords Jit = (EventKeywords)0x10;
        if (source.Name == "Microsoft-Windows-DotNETRuntime") EnableEvents(source, EventLevel.Verbose, Jit);
    }

    protected override void OnEventWritten(EventWrittenEventArgs data)
    {
        if (data.EventName?.StartsWith("MethodLoadVerbose") != true) return;
        object Field(string name) => data.PayloadNames.IndexOf(name) is >= 0 and var at ? data.Payload[at] : 0UL;
        var name = (string)Field("MethodName");
        if (name == nameof(LastToCompile)) caughtUp.Set();
        if ((ulong)Field("ReJITID") != 0) later[(name, (int)(uint)Field("MethodToken"))] = true;
    }
}

static class Work
{
    enum Size { Small, Large }
    record struct Place(double X, double Y);
    record Item(string Name, int Count, decimal Price, Size Size, Place? Place, DateTime Added);
    record Order(Guid Id, List<Item> Items, Dictionary<string, long[]> Notes, byte[] Seal);

    static readonly Item[] Items = [.. Enumerable.Range(1, 60).Select(i => new Item(
        $"itém \"{i * 7 % 13}\"", i * i % 17, i / 8m, (Size)(i % 2), i % 3 == 0 ? null : new(i, -i / 3.0),
        DateTime.UnixEpoch.AddHours(i)))];

    static void Show(params object[] values) => Console.WriteLine("GIVES " + string.Join(" | ", values));
    static string All<T>(this IEnumerable<T> values) => string.Join(",", values);

    static string Failure(Action action)
    {
        try
        {
            action();
            return "none";
        }
        catch (Exception error)
        {
            return $"{error.GetType().Name}: {error.Message}";
        }
    }

    public static void Query()
    {
        int[] counts = Items.Select(item => item.Count).ToArray();
        Show(counts.Sum(), counts.Average(), counts.Min(), counts.Max(), Items.Sum(item => item.Price),
             Items.Max(item => item.Place?.X), Items.MinBy(item => item.Name), counts.Aggregate((a, b) => a ^ b));
        Show(Items.OrderBy(item => item.Name).ThenByDescending(item => item.Count).Skip(3).Take(9).All());
        Show(Items.GroupBy(item => item.Name, (name, group) => (name, group.Count())).All());
        Show(Items.Join(Items, a => a.Count, b => b.Name.Length, (a, b) => a.Price + b.Price).Distinct().All());
        Show(counts.Chunk(7).SelectMany(part => part.Reverse<int>()).Zip(Items, (n, item) => n * item.Price).All());
        Show(counts.Union([99]).Except([1]).Intersect(Enumerable.Range(0, 100)).Append(5).Prepend(6).All());
        Show(Items.ToLookup(item => item.Size)[Size.Large].TakeLast(4).SkipWhile(item => item.Count > 9).All());
        Show(Items.Cast<object>().Concat(["text"]).OfType<string>().DefaultIfEmpty().Single());
        Show(Failure(() => counts.Single(n => n > 1)), Failure(() => Items.ToDictionary(item => item.Name)),
             Failure(() => Enumerable.Repeat(int.MaxValue, 40).ToList().Sum()));
    }

    public static async Task Serialize()
    {
        var options = new JsonSerializerOptions(JsonSerializerDefaults.Web)
        {
            Converters = { new JsonStringEnumConverter() },
            DefaultBufferSize = 64,
        };
        var order = new Order(Guid.Empty, [.. Items], new() { ["a"] = [long.MinValue, 0] }, [1, 2, 3]);
        string text = JsonSerializer.Serialize(order, options);
        Show(text, JsonSerializer.Deserialize<Order>(text, options).Items.All());

        using var stream = new Hesitant();
        await JsonSerializer.SerializeAsync(stream, order, options);
        stream.Position = 0;
        Show((await JsonSerializer.DeserializeAsync<Order>(stream, options)).Items.All());

        var node = JsonNode.Parse(text);
        node["items"][0]["count"] = 1.5e300;
        using var document = JsonDocument.Parse(node.ToJsonString());
        Show(document.RootElement.GetProperty("items")[0].EnumerateObject().All());
        Show(Failure(() => JsonDocument.Parse(text[..200])),
             Failure(() => JsonSerializer.Deserialize<Order>("{\"items\":[{\"count\":true}]}", options)));
    }

    // Makes its callers suspend.
    sealed class Hesitant : MemoryStream
    {
        public override async ValueTask<int> ReadAsync(Memory<byte> buffer, CancellationToken token)
        {
            await Task.Yield();
            return Read(buffer.Span);
        }

        public override async ValueTask WriteAsync(ReadOnlyMemory<byte> buffer, CancellationToken token)
        {
            await Task.Yield();
            Write(buffer.Span);
        }
    }
}
