package dev.topiccache.internal.run;

import dev.topiccache.Progress;

/** One step of a long job, as its listener sees it. */
public record ProgressReport(String phase, long done, long total) implements Progress {
    public ProgressReport {
        total = Math.max(done, total);
    }
}
