// As map.c.
public final class Map {
    static final class Box {
        final long number;

        Box(long number) {
            this.number = number;
        }
    }

    static final class Entry {
        Entry next;
        Box value;
        final long key;

        Entry(Entry next, Box value, long key) {
            this.next = next;
            this.value = value;
            this.key = key;
        }
    }

    static int bucketOf(long key, int size) {
        return (int) (key * 40503 >> 4) & (size - 1);
    }

    static Entry[] grow(Entry[] old) {
        Entry[] buckets = new Entry[2 * old.length];
        for (Entry entry : old) {
            while (entry != null) {
                int at = bucketOf(entry.key, buckets.length);
                Entry next = entry.next;
                entry.next = buckets[at];
                buckets[at] = entry;
                entry = next;
            }
        }
        return buckets;
    }

    public static void main(String[] arguments) {
        long count = 0, sum = 0, random = 1;
        Entry[] buckets = new Entry[16];
        for (long step = Long.parseLong(arguments[0]); step > 0; step--) {
            random = random * 48271 % 2147483647;
            long key = random >> 2 & 0xFFFFF;
            int at = bucketOf(key, buckets.length);
            Entry before = null, entry = buckets[at];
            while (entry != null && entry.key != key) {
                before = entry;
                entry = entry.next;
            }
            if (entry != null && random % 4 == 0) {
                entry.value = new Box(entry.value.number + 1);
            } else if (entry != null) {
                sum += entry.value.number;
                count--;
                if (before != null) before.next = entry.next;
                else buckets[at] = entry.next;
            } else {
                buckets[at] = new Entry(buckets[at], new Box(step), key);
                if (++count > buckets.length) buckets = grow(buckets);
            }
        }
        System.out.println(count);
        System.out.println(sum);
    }
}
