package dev.topiccache.benchmarks.contender;

/** The stores that are measured. */
public enum Store {
    SQLITE("SQLite"),
    POSTGRES("PostgreSQL"),
    MYSQL("MySQL");

    private final String title;

    Store(String title) {
        this.title = title;
    }

    public String title() {
        return title;
    }
}
