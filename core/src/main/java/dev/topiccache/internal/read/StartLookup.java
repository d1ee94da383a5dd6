package dev.topiccache.internal.read;

import dev.topiccache.Marker;
import dev.topiccache.spi.Micros;
import dev.topiccache.spi.SinceResolver;
import java.time.Instant;
import java.util.Optional;

/** Answers a resolver's questions from the store, as of one view. */
public class StartLookup implements SinceResolver.Log {
    private final StoredLog log;
    private final LogView view;

    public StartLookup(StoredLog log, LogView view) {
        this.log = log;
        this.view = view;
    }

    @Override
    public final Marker head() {
        return view.headMarker();
    }

    @Override
    public Instant now() {
        return Micros.toInstant(view.state().now());
    }

    @Override
    public final boolean contains(Marker marker) {
        return view.contains(marker);
    }

    @Override
    public Optional<Marker> find(String id) {
        return log.find(view, id).map(LogEntry::marker);
    }

    @Override
    public final Marker before(Instant time) {
        long micros = Micros.of(time);
        long sequence = micros <= 0 ? 0 : sequenceBefore(micros);
        return view.markerAt(Math.min(sequence, view.head()), micros);
    }

    protected long sequenceBefore(long time) {
        return TimeSearch.sequenceBefore(log, view, time);
    }
}
