// As arrays.c.
public final class Arrays {
    static final int LENGTH = 1 << 20;

    static final class Box {
        final long number;

        Box(long number) {
            this.number = number;
        }
    }

    public static void main(String[] arguments) {
        Box[] table = new Box[LENGTH];
        for (int i = 0; i < LENGTH; i++) table[i] = new Box(i);
        long sum = 0, random = 1;
        for (long round = Long.parseLong(arguments[0]); round > 0; round--) {
            random = random * 48271 % 2147483647;
            long[] numbers = new long[(int) (1024 + random % 64512)];
            for (int i = 0; i < numbers.length; i++) numbers[i] = i ^ round;
            for (int i = 0; i < 200; i++) {
                random = random * 48271 % 2147483647;
                sum += table[(int) (random % LENGTH)].number;
                table[(int) (random % LENGTH)] = new Box(numbers[(int) (random % numbers.length)]);
            }
        }
        System.out.println(sum);
    }
}
