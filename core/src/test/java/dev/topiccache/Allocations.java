package dev.topiccache;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;

/** Measures work in allocated bytes, which do not depend on how busy the machine is. */
final class Allocations {
    private Allocations() {}

    static long ofThisThread() {
        return ((ThreadMXBean) ManagementFactory.getThreadMXBean()).getCurrentThreadAllocatedBytes();
    }
}
