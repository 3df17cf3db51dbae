// SPDX-License-Identifier: Apache-2.0
package hotwick;

import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Labels for hotwick's samples of the calling thread, virtual or not. See docs/labels.md.
 *
 * <pre>{@code
 * try (Hotwick.Scope scope = Hotwick.label("endpoint", "/cart")) { ... }
 * }</pre>
 *
 * <p>Copy this file, and keep its package and name: the agent finds it by those. It works from Java
 * 8 on, and the same with and without a profiler, since labels stay in the program's memory.
 */
public final class Hotwick {
    /** Of a thread, besides its span. More are refused. */
    public static final int MAX_LABELS = 8;
    /** A longer key is refused, as is an empty one. */
    public static final int MAX_KEY_BYTES = 32;
    /** A longer value is cut. */
    public static final int MAX_VALUE_BYTES = 128;

    /** Puts back what was there before. It does nothing on another thread, or a second time. */
    public interface Scope extends AutoCloseable {
        @Override
        void close();
    }

    /** Sets a label until the scope is closed. */
    public static Scope label(String key, String value) {
        Labels labels = current(true);
        if (labels == null) return NOTHING;
        LabelScope scope = new LabelScope(labels, key, labels.get(key));
        labels.set(key, value);
        return scope;
    }

    /** Sets the ids of W3C Trace Context until the scope is closed. */
    public static Scope span(long traceIdHigh, long traceIdLow, long spanId) {
        Labels labels = current(true);
        if (labels == null) return NOTHING;
        SpanScope scope = new SpanScope(labels);
        labels.setSpan(traceIdHigh, traceIdLow, spanId);
        return scope;
    }

    /** The same from 32 and 16 hex digits. Anything else gives a scope without a span. */
    public static Scope span(String traceId, String spanId) {
        Scope scope = span(0, 0, 0);
        setSpan(traceId, spanId);
        return scope;
    }

    /** A value that is null or empty clears the label. False if it was refused. */
    public static boolean setLabel(String key, String value) {
        Labels labels = current(true);
        return labels != null && labels.set(key, value);
    }

    public static void clearLabel(String key) {
        Labels labels = current(false);
        if (labels != null) labels.set(key, null);
    }

    /** Ids that are all zero clear the span. */
    public static boolean setSpan(long traceIdHigh, long traceIdLow, long spanId) {
        Labels labels = current(true);
        if (labels != null) labels.setSpan(traceIdHigh, traceIdLow, spanId);
        return labels != null;
    }

    /** From 32 and 16 hex digits. Anything else is refused, and clears the span. */
    public static boolean setSpan(String traceId, String spanId) {
        if (traceId != null && traceId.length() == 32 && spanId != null && spanId.length() == 16) {
            long a = hex(traceId, 0), b = hex(traceId, 8), c = hex(traceId, 16), d = hex(traceId, 24);
            long e = hex(spanId, 0), f = hex(spanId, 8);
            if ((a | b | c | d | e | f) >= 0) return setSpan(a << 32 | b, c << 32 | d, e << 32 | f);
        }
        clearSpan();
        return count(REFUSED);
    }

    public static void clearSpan() {
        Labels labels = current(false);
        if (labels != null) labels.setSpan(0, 0, 0);
    }

    /** Every label, and the span. */
    public static void clearLabels() {
        Labels labels = current(false);
        if (labels != null) labels.clear();
    }

    // The rest is private. The agent knows these layouts, and the names that end in V1.

    // A page has two counters, a mark, one for each block's thread, and blocks as hotwick.h has them.
    private static final int PAGES = 256, BLOCKS = 64, BLOCK_BYTES = 1376;
    private static final int REFUSED = 0, CUT = 8, MARK = 16;
    private static final int OWNERS = 64, FIRST_BLOCK = OWNERS + 8 * BLOCKS;
    private static final int MAGIC = 4, SPAN = 8, FIRST_LABEL = 32;
    private static final int LABEL_BYTES = 168, KEY = 8, VALUE = 40;
    private static final int SPAN_BIT = 1 << MAX_LABELS;
    private static final long OWNER_MARK = 0x6877L << 48, PAGE_MARK = 0x3165676170746f68L;

    private static final ByteBuffer[] PAGES_V1 = new ByteBuffer[PAGES];
    // By thread id, within its page. Only claim writes it, and a thread looks only for its own.
    private static final Labels[] THREADS = new Labels[PAGES * BLOCKS];
    // For each slot, whether a thread whose first choice it was has ever had to take another.
    private static final boolean[] CROWDED = new boolean[PAGES * BLOCKS];
    private static final Scope NOTHING = new LabelScope(null, null, null);
    private static final byte[] HEX = new byte[128];
    private static boolean outOfMemory, hasPage;
    // Unless 0, when to look for the agent once more.
    private static volatile long retryAt;

    static {
        for (char digit = 0; digit < HEX.length; digit++) HEX[digit] = (byte) Character.digit(digit, 16);
    }

    /** The agent has this. One that comes later reads the pages that are there by then. */
    private static native void addPageV1(int index, ByteBuffer page);

    private Hotwick() {}

    @SuppressWarnings("deprecation") // threadId() is from Java 19.
    private static long threadId() {
        return Thread.currentThread().getId();
    }

    private static int slot(long id, int probe) {
        return (int) id & (PAGES - 1) * BLOCKS | ((int) id + probe) & BLOCKS - 1;
    }

    private static Labels current(boolean make) {
        long id = threadId();
        Labels labels = THREADS[slot(id, 0)];
        return labels != null && labels.id == id && retryAt == 0 ? labels : search(id, make);
    }

    private static Labels search(long id, boolean make) {
        if (retryAt != 0 && System.nanoTime() - retryAt > 0) retry();
        for (int probe = 0; probe < (CROWDED[slot(id, 0)] ? BLOCKS : 1); probe++) {
            Labels labels = THREADS[slot(id, probe)];
            if (labels == null) break;
            if (labels.id == id) return labels;
        }
        return make ? claim(id) : null;
    }

    // A block is free again once its thread has ended.
    private static Labels claim(long id) {
        Labels earlier = THREADS[slot(id, 0)];
        ByteBuffer page = earlier != null ? earlier.page : page(slot(id, 0) / BLOCKS);
        if (page != null) {
            synchronized (page) {
                for (int probe = 0; probe < BLOCKS; probe++) {
                    int slot = slot(id, probe);
                    Thread owner = THREADS[slot] == null ? null : THREADS[slot].thread.get();
                    if (owner == null || !owner.isAlive()) {
                        CROWDED[slot(id, 0)] |= probe != 0;
                        return THREADS[slot] = new Labels(id, page, slot % BLOCKS);
                    }
                }
            }
        }
        count(REFUSED);
        return null;
    }

    private static synchronized ByteBuffer page(int index) {
        if (PAGES_V1[index] != null || outOfMemory) return PAGES_V1[index];
        try {
            ByteBuffer page = ByteBuffer.allocateDirect(FIRST_BLOCK + BLOCKS * BLOCK_BYTES);
            PAGES_V1[index] = page.order(ByteOrder.LITTLE_ENDIAN).putLong(MARK, PAGE_MARK);
            if (!tell(index) && !hasPage) retryAt = System.nanoTime() + 1_000_000_000L | 1;
            hasPage = true;
        } catch (OutOfMemoryError full) {
            outOfMemory = true; // Each try would cost a collection.
        }
        return PAGES_V1[index];
    }

    private static boolean tell(int index) {
        try {
            addPageV1(index, PAGES_V1[index]);
            return true;
        } catch (UnsatisfiedLinkError noAgent) {
            return false;
        }
    }

    // An agent that was attaching as this class loaded has neither seen it nor been found by it.
    private static synchronized void retry() {
        if (retryAt == 0) return;
        retryAt = 0;
        for (int index = 0; index < PAGES; index++) {
            if (PAGES_V1[index] != null && !tell(index)) return;
        }
    }

    private static synchronized boolean count(int counter) {
        ByteBuffer page = page(0);
        if (page != null) page.putLong(counter, page.getLong(counter) + 1);
        return false;
    }

    // Of eight digits; negative if one is none.
    private static long hex(String text, int from) {
        long value = 0;
        for (int at = 0; at < 8; at++) {
            char digit = text.charAt(from + at);
            value |= (long) (digit < 128 ? HEX[digit] : -1) << 28 - 4 * at;
        }
        return value;
    }

    /** A sample can interrupt an update, so a part's bit is off while the part is written. */
    private static final class Labels {
        final long id;
        final WeakReference<Thread> thread = new WeakReference<>(Thread.currentThread());
        long traceIdHigh, traceIdLow, spanId;
        final ByteBuffer page;
        private final int block;
        // What the block holds, whether it is valid or not.
        private final String[] keys = new String[MAX_LABELS], values = new String[MAX_LABELS];
        // Java 8 has no other cheap way to keep its compiler from moving writes.
        private final AtomicInteger fence = new AtomicInteger();
        private int valid;

        Labels(long id, ByteBuffer page, int index) {
            this.id = id;
            this.page = page;
            block = FIRST_BLOCK + index * BLOCK_BYTES;
            page.putInt(block + MAGIC, 0x316c626c);
            publish(0);
            page.putLong(OWNERS + 8 * index, id ^ OWNER_MARK);
        }

        String get(String key) {
            int slot = find(key);
            return slot >= 0 && (valid & 1 << slot) != 0 ? values[slot] : null;
        }

        boolean set(String key, String value) {
            int slot = find(key);
            if (slot >= 0) publish(valid & ~(1 << slot));
            if (value == null || value.isEmpty()) return true;
            if (slot < 0) slot = add(key);
            if (slot < 0) return count(REFUSED);
            if (values[slot] != value) {
                int label = block + FIRST_LABEL + slot * LABEL_BYTES;
                page.put(label + 1, (byte) write(label + VALUE, value, MAX_VALUE_BYTES));
                values[slot] = value;
            }
            publish(valid | 1 << slot);
            return true;
        }

        void setSpan(long high, long low, long span) {
            publish(valid & ~SPAN_BIT);
            page.putLong(block + SPAN, Long.reverseBytes(traceIdHigh = high));
            page.putLong(block + SPAN + 8, Long.reverseBytes(traceIdLow = low));
            page.putLong(block + SPAN + 16, Long.reverseBytes(spanId = span));
            publish(valid | SPAN_BIT);
        }

        void clear() {
            traceIdHigh = traceIdLow = spanId = 0;
            publish(0);
        }

        private int find(String key) {
            for (int slot = 0; slot < MAX_LABELS && keys[slot] != null; slot++) {
                if (keys[slot].equals(key)) return slot;
            }
            return -1;
        }

        private int add(String key) {
            byte[] bytes = key == null ? new byte[0] : key.getBytes(StandardCharsets.UTF_8);
            int slot = 0;
            while (slot < MAX_LABELS && keys[slot] != null) slot++;
            if (slot == MAX_LABELS) slot = Integer.numberOfTrailingZeros(~valid);
            if (slot >= MAX_LABELS || bytes.length == 0 || bytes.length > MAX_KEY_BYTES) return -1;
            int label = block + FIRST_LABEL + slot * LABEL_BYTES;
            page.put(label, (byte) write(label + KEY, key, MAX_KEY_BYTES));
            keys[slot] = key;
            return slot;
        }

        // Returns the size. `most` is a multiple of 8.
        private int write(int to, String text, int most) {
            int size = text.length(), all = 0, at = 0;
            if (size > most) return encode(to, text, most);
            for (; at + 4 <= size; at += 4) {
                int a = text.charAt(at), b = text.charAt(at + 1);
                int c = text.charAt(at + 2), d = text.charAt(at + 3);
                all |= a | b | c | d;
                page.putInt(to + at, a | b << 8 | c << 16 | d << 24);
            }
            for (; at < size; at++) {
                all |= text.charAt(at);
                page.put(to + at, (byte) text.charAt(at));
            }
            return all < 0x80 ? size : encode(to, text, most);
        }

        private int encode(int to, String text, int most) {
            String head = text.substring(0, Math.min(text.length(), most + 2));
            byte[] bytes = head.getBytes(StandardCharsets.UTF_8);
            int size = Math.min(bytes.length, most);
            while (size < bytes.length && (bytes[size] & 0xc0) == 0x80) size--;
            if (size < bytes.length) count(CUT);
            for (int at = 0; at < size; at++) page.put(to + at, bytes[at]);
            return size;
        }

        private void publish(int bits) {
            fence.lazySet(0);
            page.putInt(block, valid = bits);
            fence.lazySet(0);
        }
    }

    private static final class LabelScope implements Scope {
        private Labels labels;
        private final String key, before;

        LabelScope(Labels labels, String key, String before) {
            this.labels = labels;
            this.key = key;
            this.before = before;
        }

        @Override
        public void close() {
            if (labels == null || labels.id != threadId()) return;
            labels.set(key, before);
            labels = null;
        }
    }

    private static final class SpanScope implements Scope {
        private Labels labels;
        private final long traceIdHigh, traceIdLow, spanId;

        SpanScope(Labels labels) {
            this.labels = labels;
            traceIdHigh = labels.traceIdHigh;
            traceIdLow = labels.traceIdLow;
            spanId = labels.spanId;
        }

        @Override
        public void close() {
            if (labels == null || labels.id != threadId()) return;
            labels.setSpan(traceIdHigh, traceIdLow, spanId);
            labels = null;
        }
    }
}
