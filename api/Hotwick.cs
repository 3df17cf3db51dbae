// SPDX-License-Identifier: Apache-2.0
#nullable enable
using System;
using System.Buffers;
using System.Buffers.Binary;
using System.Diagnostics;
using System.Globalization;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;
using System.Text.Unicode;
using System.Threading;

/// <summary>
/// Labels for hotwick's samples. They follow the logical flow, as an AsyncLocal does: across an
/// await, and into the tasks and threads that it starts. See docs/labels.md.
/// <code>using (Hotwick.Label("endpoint", "/cart")) { ... }</code>
/// Copy this file into a project for .NET 8 or later. It works the same with and without a
/// profiler: labels stay in the program's memory, where the agent reads them.
/// </summary>
internal static class Hotwick
{
    /// <summary>At once, besides the span. More are refused.</summary>
    public const int MaxLabels = 8;
    /// <summary>A longer key is refused, as is an empty one.</summary>
    public const int MaxKeyBytes = 32;
    /// <summary>A longer value is cut.</summary>
    public const int MaxValueBytes = 128;

    /// <summary>Sets a label until the scope is disposed.</summary>
    public static Scope Label(string key, string? value)
    {
        Entry? before = Find(Flow.Value, key);
        return SetLabel(key, value) ? new Scope(key, before) : default;
    }

    /// <summary>
    /// The same at a fraction of the cost, for this thread alone. The compiler keeps the scope from
    /// spanning an await, and the label ends early if a flow with other labels takes the thread.
    /// </summary>
    public static ThreadScope ThreadLabel(string key, string? value)
    {
        Block block = Block.Current;
        var scope = new ThreadScope(block, key, block.Get(key));
        block.Set(key, value, true);
        return scope;
    }

    /// <summary>Sets the ids of W3C Trace Context until the scope is disposed.</summary>
    public static Scope Span(ulong traceIdHigh, ulong traceIdLow, ulong spanId) =>
        SpanScope(new Ids(traceIdHigh, traceIdLow, spanId));

    public static Scope Span(ActivityTraceId traceId, ActivitySpanId spanId) =>
        SpanScope(Parse(traceId.ToHexString(), spanId.ToHexString()));

    /// <summary>From 32 and 16 hex digits. Anything else gives a scope without a span.</summary>
    public static Scope Span(string? traceId, string? spanId) => SpanScope(Parse(traceId, spanId));

    /// <summary>A value that is null or empty clears the label. False if it was refused.</summary>
    public static bool SetLabel(string key, string? value)
    {
        if (!Block.Current.Set(key, value, true)) return false;
        Entry? others = Without(Flow.Value, key);
        Flow.Value = string.IsNullOrEmpty(value) ? others : new Entry(key, value, others);
        return true;
    }

    public static void ClearLabel(string key) => SetLabel(key, null);

    /// <summary>Ids that are all zero clear the span.</summary>
    public static void SetSpan(ulong traceIdHigh, ulong traceIdLow, ulong spanId) =>
        SetSpan(new Ids(traceIdHigh, traceIdLow, spanId));

    public static void SetSpan(ActivityTraceId traceId, ActivitySpanId spanId) =>
        SetSpan(Parse(traceId.ToHexString(), spanId.ToHexString()));

    /// <summary>From 32 and 16 hex digits. Anything else is refused, and clears the span.</summary>
    public static void SetSpan(string? traceId, string? spanId) => SetSpan(Parse(traceId, spanId));

    public static void ClearSpan() => SetSpan(default);

    /// <summary>Every label, and the span.</summary>
    public static void ClearLabels()
    {
        Flow.Value = null;
        Block.Current.Show(null);
    }

    /// <summary>Puts back what was there before.</summary>
    public readonly struct Scope : IDisposable
    {
        readonly string? key;
        readonly Entry? before;

        internal Scope(string key, Entry? before) => (this.key, this.before) = (key, before);

        public void Dispose()
        {
            if ((object?)key == SpanKey) SetSpan(before?.Value as Ids? ?? default);
            else if (key != null) SetLabel(key, (string?)before?.Value);
        }
    }

    /// <summary>Puts back what was there before.</summary>
    public readonly ref struct ThreadScope
    {
        readonly Block? block;
        readonly string key;
        readonly string? before;
        readonly int flows;

        internal ThreadScope(Block block, string key, string? before) =>
            (this.block, this.key, this.before, flows) = (block, key, before, block.Flows);

        public void Dispose()
        {
            if (block != null && block.Flows == flows) block.Set(key, before, false);
        }
    }

    // The rest is private.

    internal readonly record struct Ids(ulong TraceHigh, ulong TraceLow, ulong Span);

    // A flow's labels are a list that never changes. A value is a string, or Ids.
    internal sealed class Entry(string key, object value, Entry? next)
    {
        public readonly string Key = key;
        public readonly object Value = value;
        public readonly Entry? Next = next;
    }

    // Too long to be a label's.
    const string SpanKey = "the key of the entry that holds the span";

    // The runtime calls back whenever a thread turns to a flow with other labels, or to none.
    static readonly AsyncLocal<Entry?> Flow = new(change =>
    {
        try
        {
            if (change.ThreadContextChanged) Block.Current.Show(change.CurrentValue);
        }
        catch (OutOfMemoryException)
        {
            // The thread has no block, and so no labels. The runtime would end the process for this.
        }
    });

    static Entry? Find(Entry? list, string key)
    {
        while (list != null && list.Key != key) list = list.Next;
        return list;
    }

    static Entry? Without(Entry? list, string key)
    {
        if (list == null || list.Key == key) return list?.Next;
        Entry? rest = Without(list.Next, key);
        return rest == list.Next ? list : new Entry(list.Key, list.Value, rest);
    }

    static Scope SpanScope(Ids ids)
    {
        var scope = new Scope(SpanKey, Find(Flow.Value, SpanKey));
        SetSpan(ids);
        return scope;
    }

    static void SetSpan(Ids ids)
    {
        Block.Current.SetSpan(ids);
        Entry? others = Without(Flow.Value, SpanKey);
        Flow.Value = ids == default ? others : new Entry(SpanKey, ids, others);
    }

    static Ids Parse(string? trace, string? span)
    {
        static bool Hex(ReadOnlySpan<char> digits, out ulong value) =>
            ulong.TryParse(digits, NumberStyles.AllowHexSpecifier, null, out value);

        if (trace?.Length == 32 && span?.Length == 16 && Hex(trace.AsSpan(0, 16), out ulong high) &&
            Hex(trace.AsSpan(16), out ulong low) && Hex(span, out ulong id))
        {
            return new Ids(high, low, id);
        }
        Hub.Count(Hub.Refused);
        return default;
    }

    // A thread's labels, laid out as in hotwick.h. A sample can interrupt an update, so a part's
    // bit is off while the part is written.
    internal sealed class Block
    {
        const int Magic = 4, Trace = 8, FirstLabel = 32, LabelBytes = 168, Key = 8, Value = 40;
        const int SpanBit = 1 << MaxLabels;

        [ThreadStatic] static Block? current;

        readonly byte[] bytes = GC.AllocateArray<byte>(FirstLabel + MaxLabels * LabelBytes, true);
        // What the bytes hold, whether it is valid or not. A struct spares each store a type check.
        readonly (string? Key, string? Value)[] texts = new (string?, string?)[MaxLabels];
        int valid;

        // How many have taken the thread.
        public int Flows { get; private set; }

        public static Block Current => current ?? Make();

        static Block Make()
        {
            var block = new Block();
            BinaryPrimitives.WriteInt32LittleEndian(block.bytes.AsSpan(Magic), 0x316c626c);
            Hub.Register(Marshal.UnsafeAddrOfPinnedArrayElement(block.bytes, 0));
            return current = block;
        }

        public void Show(Entry? flow)
        {
            Flows++;
            Publish(0);
            for (; flow != null; flow = flow.Next)
            {
                if (flow.Value is string value) Set(flow.Key, value, false);
                else SetSpan((Ids)flow.Value);
            }
        }

        public string? Get(string key)
        {
            int slot = SlotOf(key);
            return slot >= 0 && (valid & 1 << slot) != 0 ? texts[slot].Value : null;
        }

        public bool Set(string key, string? value, bool countsLosses)
        {
            int slot = SlotOf(key);
            if (slot >= 0) Publish(valid & ~(1 << slot));
            if (string.IsNullOrEmpty(value)) return key != SpanKey;
            if (slot < 0 && (slot = Add(key)) < 0)
            {
                if (countsLosses) Hub.Count(Hub.Refused);
                return false;
            }
            if ((object?)texts[slot].Value != value)
            {
                Span<byte> label = bytes.AsSpan(FirstLabel + slot * LabelBytes, LabelBytes);
                var status = Utf8.FromUtf16(value, label[Value..], out _, out int size);
                if (status != OperationStatus.Done && countsLosses) Hub.Count(Hub.Cut);
                label[1] = (byte)size;
                texts[slot].Value = value;
            }
            Publish(valid | 1 << slot);
            return true;
        }

        public void SetSpan(Ids ids)
        {
            Publish(valid & ~SpanBit);
            BinaryPrimitives.WriteUInt64BigEndian(bytes.AsSpan(Trace), ids.TraceHigh);
            BinaryPrimitives.WriteUInt64BigEndian(bytes.AsSpan(Trace + 8), ids.TraceLow);
            BinaryPrimitives.WriteUInt64BigEndian(bytes.AsSpan(Trace + 16), ids.Span);
            Publish(valid | SpanBit);
        }

        int SlotOf(string key)
        {
            for (int slot = 0; slot < texts.Length && texts[slot].Key != null; slot++)
            {
                if (texts[slot].Key == key) return slot;
            }
            return -1;
        }

        int Add(string key)
        {
            int slot = 0;
            while (slot < MaxLabels && texts[slot].Key != null) slot++;
            if (slot == MaxLabels) slot = BitOperations.TrailingZeroCount(~valid);
            if (slot >= MaxLabels || string.IsNullOrEmpty(key)) return -1;
            if (Encoding.UTF8.GetByteCount(key) > MaxKeyBytes) return -1;
            Span<byte> label = bytes.AsSpan(FirstLabel + slot * LabelBytes, LabelBytes);
            label[0] = (byte)Encoding.UTF8.GetBytes(key, label[Key..]);
            texts[slot].Key = key;
            return slot;
        }

        // The volatile write keeps earlier writes before it, and the read later ones after it.
        void Publish(int bits)
        {
            ref int word = ref Unsafe.As<byte, int>(ref bytes[0]);
            Volatile.Write(ref word, bits);
            valid = Volatile.Read(ref word);
        }
    }

    // As in hotwick.h: a mapping whose name the agent looks for, with the pthread key of the blocks.
    static class Hub
    {
        public const int Refused = 16, Cut = 24;
        const int Bytes = 56;

        static readonly object Gate = new();
        static readonly uint Key;
        static readonly nint Address;

        static Hub()
        {
            if (!OperatingSystem.IsLinux() || !Environment.Is64BitProcess || !MayTakeKey()) return;
            try
            {
                if (pthread_key_create(out Key, 0) == 0) Address = Map();
                if (Address != 0) TellAgent();
            }
            catch (TypeLoadException)
            {
                // This C library lacks a function, so labels are not seen.
            }
        }

        // A key is never given back, and a plugin that is loaded again and again must not use up the
        // process's. The agent reads 16 hubs, and tells of the loss when it finds one more.
        static bool MayTakeKey()
        {
            const string Name = "Hotwick.CopiesV1";
            int copies = AppContext.GetData(Name) as int? ?? 0;
            if (copies > 16) return false;
            AppContext.SetData(Name, copies + 1);
            return true;
        }

        public static void Register(nint block)
        {
            if (Address != 0 && pthread_setspecific(Key, block) != 0) Count(Refused);
        }

        public static void Count(int counter)
        {
            if (Address == 0) return;
            lock (Gate) Marshal.WriteInt64(Address, counter, Marshal.ReadInt64(Address, counter) + 1);
        }

        static nint Map()
        {
            const int CloseOnExec = 1, ReadAndWrite = 3, Private = 2;
            var hub = new byte[Bytes];
            "hotwick1"u8.CopyTo(hub);
            BinaryPrimitives.WriteUInt32LittleEndian(hub.AsSpan(8), Key);
            int file = memfd_create("hotwick-dotnet-v1\0"u8.ToArray(), CloseOnExec);
            if (file < 0) return 0;
            nint address = write(file, hub, Bytes) == Bytes
                ? mmap(0, Bytes, ReadAndWrite, Private, file, 0) : -1;
            _ = close(file);
            return address == -1 ? 0 : address;
        }

        // An agent that is here already must be told. One that comes later looks for itself.
        static void TellAgent()
        {
            const int LazyAndNoLoad = 5;
            nint agent = dlopen("libhotwick.so\0"u8.ToArray(), LazyAndNoLoad);
            if (agent != 0 && NativeLibrary.TryGetExport(agent, "hotwick_add_hub_v1", out nint add))
            {
                Marshal.GetDelegateForFunctionPointer<AddHub>(add)(Address);
            }
        }

        delegate void AddHub(nint hub);

        [DllImport("libpthread.so.0")] static extern int pthread_key_create(out uint key, nint destructor);
        [DllImport("libpthread.so.0")] static extern int pthread_setspecific(uint key, nint value);
        [DllImport("libdl.so.2")] static extern nint dlopen(byte[] name, int flags);
        [DllImport("libc")] static extern int memfd_create(byte[] name, uint flags);
        [DllImport("libc")] static extern nint write(int file, byte[] bytes, nint size);
        [DllImport("libc")] static extern nint mmap(nint at, nint size, int use, int flags, int file, nint offset);
        [DllImport("libc")] static extern int close(int file);
    }
}
