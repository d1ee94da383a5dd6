package dev.topiccache.cli;

import dev.topiccache.Progress;
import java.io.PrintWriter;
import java.util.Locale;

/** Shows a job's progress: on a terminal as one line that is redrawn, and elsewhere as a line for each change. */
final class ProgressBar implements AutoCloseable {
    private static final int CELLS = 25;

    private final PrintWriter out;
    private final boolean redraws;
    private String shown = "";

    ProgressBar(PrintWriter out, boolean redraws) {
        this.out = out;
        this.redraws = redraws;
    }

    void show(Progress progress) {
        show(progress.phase(), progress.done(), progress.total());
    }

    void show(String phase, long done, long total) {
        long percent = total == 0 ? 0 : 100 * done / total;
        int full = (int) (percent * CELLS / 100);
        String bar = String.format("%-31s [%s%s]", phase, "#".repeat(full), "-".repeat(CELLS - full));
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
