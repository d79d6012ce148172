// Fault: String.intern() gets slow, because the StringTable is far too small for what is interned.
//
// Run:   java -Xmx128m -XX:StringTableSize=1009 InternFlood [seconds=60] [strings=100000]
// Sick:  JDK 8, where the table keeps its size. From JDK 11 it grows by itself.
// Cure:  a larger -XX:StringTableSize.

import java.io.File;

public class InternFlood {
    public static void main(String[] args) throws Exception {
        int seconds = args.length > 0 ? Integer.parseInt(args[0]) : 60;
        String[] kept = new String[args.length > 1 ? Integer.parseInt(args[1]) : 100_000];
        for (int i = 0; i < kept.length; i++) {
            kept[i] = Integer.toString(i * 31, 36).concat("-key").intern();
        }
        System.out.println("READY " + new File("/proc/self").getCanonicalFile().getName());
        Thread.sleep(seconds * 1000L);
        System.out.println(kept.length);
    }
}
