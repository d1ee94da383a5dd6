package dev.topiccache.sql.internal.jdbc;

import dev.topiccache.spi.SettingsTable;
import dev.topiccache.spi.SettingsTable.Mode;
import java.util.Map;

/**
 * The text of a store's mode. A node of format 1 parses it in each transaction, and before it reads under new settings.
 * So a suffix that it does not know stops it, with an error that quotes the suffix.
 */
public final class StoredMode {
    private static final String UPGRADE = ", but this node must be upgraded to read format 2";

    private StoredMode() {}

    public static String format(Mode mode, Map<String, String> values) {
        return values.containsKey(SettingsTable.NEEDS_FORMAT_2) ? mode.name() + UPGRADE : mode.name();
    }

    public static Mode parse(String text) {
        return Mode.valueOf(text.replace(UPGRADE, ""));
    }
}
