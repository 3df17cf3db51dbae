// As Variables, for the newer forms of C#. With an argument, it also runs a copy of itself that can
// be unloaded.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.Loader;
using System.Threading.Tasks;

int port = 80 + args.Length;
var store = new Store("corner", 3);
await Task.Yield();
Func<int, int> route = path => path + port; // line: two methods
Console.WriteLine(route(1) + store.Price(new Item("tea", 2))); // line: top level
await foreach (int number in store.Stock(5)) Console.WriteLine(number);
if (args.Length > 0)
{
    var copy = new AssemblyLoadContext(null, true).LoadFromAssemblyPath(typeof(Store).Assembly.Location);
    copy.EntryPoint.Invoke(null, [Array.Empty<string>()]);
}

record Item(string Name, int Count);

class Store(string name, int rate)
{
    public int Sold;

    public int Price(object thing)
    {
        if (thing is Item { Count: > 0 } item)
        {
            Sold += rate * item.Count + name.Length + item.Name.Length; // line: primary constructor
        }
        return Enumerable.Range(4, 1).Sum(static each =>
            each * each); // line: static lambda
    }

    public async IAsyncEnumerable<int> Stock(int first)
    {
        int next = first + rate;
        await Task.Yield();
        yield return next + first; // line: async iterator
    }
}
