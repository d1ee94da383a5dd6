package dev.topiccache.cli;

import dev.topiccache.Progress;
import java.io.PrintWriter;
import java.util.Locale;
import java.util.function.IntSupplier;

/** Shows a job's progress: on a terminal as one line that is redrawn, and elsewhere as a line for each change. */
final class ProgressBar implements AutoCloseable {
    private static final int MOST_CELLS = 25;
    /** The columns of the phase, the brackets and the numbers, and a last one that is left free. */
    private static final int BESIDE_CELLS = 54;

    private final PrintWriter out;
    private final boolean redraws;
    private final int cells;
    private String shown = "";

    ProgressBar(PrintWriter out, boolean redraws, IntSupplier columns) {
        this.out = out;
        this.redraws = redraws;
        // A line that wraps cannot be redrawn.
        this.cells = redraws ? Math.max(1, Math.min(MOST_CELLS, columns.getAsInt() - BESIDE_CELLS)) : MOST_CELLS;
    }

    void show(Progress progress) {
        show(progress.phase(), progress.done(), progress.total());
    }

    void show(String phase, long done, long total) {
        long percent = total == 0 ? 0 : 100 * done / total;
        int full = (int) (percent * cells / 100);
        String bar = String.format("%-31s [%s%s]", phase, "#".repeat(full), "-".repeat(cells - full));
        String line = String.format(Locale.ROOT, "%s %3d%% %,13d", bar, percent, done);
        if (redraws) {
            out.print("\r" + line);
        } else if (!bar.equals(shown)) {
            out.println(line);
        }
        out.flush();
        shown = bar;
    }

    @Override
    public void close() {
        if (redraws && !shown.isEmpty()) {
            out.println();
        }
    }
}
