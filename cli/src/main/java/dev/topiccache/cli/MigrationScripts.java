package dev.topiccache.cli;

import java.io.IOException;
import java.net.URI;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** Reads the numbered scripts that a store's jar holds for migration tools. */
final class MigrationScripts {
    private MigrationScripts() {}

    /** Returns the scripts after a format, in order and each under its name. */
    static String after(Class<?> store, String database, int format) throws IOException {
        URI folder = URI.create(Objects.requireNonNull(store.getResource("/db/topiccache/" + database))
                .toString());
        try (FileSystem jar = folder.getScheme().equals("jar") ? FileSystems.newFileSystem(folder, Map.of()) : null;
                Stream<Path> files = Files.list(Path.of(folder))) {
            List<Path> scripts = files.sorted(Comparator.comparingInt(MigrationScripts::number))
                    .toList();
            int newest = number(scripts.get(scripts.size() - 1));
            if (format < 0 || format > newest) {
                throw new IllegalArgumentException(
                        "this command knows the formats up to " + newest + ", and not " + format);
            }
            StringBuilder sql = new StringBuilder();
            for (Path script : scripts) {
                if (number(script) > format) {
                    sql.append("\n-- ")
                            .append(script.getFileName())
                            .append('\n')
                            .append(Files.readString(script))
                            .append('\n');
                }
            }
            return sql.toString();
        }
    }

    private static int number(Path script) {
        return Integer.parseInt(String.valueOf(script.getFileName()).replaceAll("^V|__.*", ""));
    }
}
