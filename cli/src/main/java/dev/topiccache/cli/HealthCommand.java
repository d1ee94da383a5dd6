package dev.topiccache.cli;

import dev.topiccache.StoreDescription;
import dev.topiccache.TopicCache;
import dev.topiccache.TopicCacheException;
import dev.topiccache.spi.MessageStore;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Checks a store as a probe does. It sees the store and this login, and not the jobs of the nodes that serve it. */
@Command(
        name = "health",
        description = {
            "Check the store, the login's rights and the durability settings.",
            "It exits with 0 if no check has failed, and otherwise with 1."
        },
        footer = {"  topiccache --store topics.db health", "  topiccache health --read-only --json"})
final class HealthCommand extends StoreCommand {
    @Option(names = "--read-only", description = "Do not expect this login to be able to write.")
    boolean readOnly;

    private final List<Finding> findings = new ArrayList<>();

    @Override
    void run() throws IOException {
        StoreLocation location = location();
        if (check("store", this::checkReads)) {
            if (!readOnly) {
                check("writes", () -> {
                    try (MessageStore store = location.openExisting()) {
                        store.checkWritable();
                    }
                    findings.add(
                            new Finding("writes", Finding.Status.OK, "this login has every right that a node needs"));
                });
            }
            check("durability", () -> findings.addAll(location.durability()));
        }
        boolean healthy = findings.stream().noneMatch(finding -> finding.status() == Finding.Status.FAILED);
        print(healthy);
        if (!healthy) {
            exitAsFailed();
        }
    }

    private void checkReads() throws IOException {
        try (TopicCache cache = openToLook()) {
            StoreDescription store = cache.admin().describe();
            findings.add(new Finding("store", Finding.Status.OK, store.place()));
            if (store.mode() != StoreDescription.Mode.OPEN) {
                findings.add(
                        store.mode() == StoreDescription.Mode.SOURCE
                                ? new Finding(
                                        "move",
                                        Finding.Status.WARNING,
                                        "the store is being moved, so retention is paused")
                                : new Finding(
                                        "move",
                                        Finding.Status.FAILED,
                                        store.mode() == StoreDescription.Mode.SEALED
                                                ? "the store has moved, and is sealed"
                                                : "the move into this store has not finished"));
            }
            Duration ahead = cache.admin().health().headAhead();
            if (!ahead.isZero()) {
                findings.add(new Finding(
                        "clock",
                        Finding.Status.WARNING,
                        "the newest message is " + Fields.text(ahead) + " ahead of it"));
            }
        }
    }

    private interface Check {
        void run() throws IOException, SQLException;
    }

    private boolean check(String name, Check check) {
        try {
            check.run();
            return true;
        } catch (TopicCacheException | IOException | SQLException e) {
            findings.add(new Finding(name, Finding.Status.FAILED, Failures.line(e)));
            return false;
        }
    }

    private void print(boolean healthy) {
        List<Fields> checks = findings.stream()
                .map(finding -> new Fields()
                        .with("check", finding.check())
                        .with("status", finding.status())
                        .with("detail", finding.detail()))
                .toList();
        if (!output().json()) {
            Table table = new Table(output(), "check", "status", "detail");
            checks.forEach(table::add);
            table.flush();
        }
        output().done(
                        healthy ? "Healthy." : "Not healthy.",
                        new Fields().with("healthy", healthy).with("checks", checks));
    }
}
