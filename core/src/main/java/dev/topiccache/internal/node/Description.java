package dev.topiccache.internal.node;

import dev.topiccache.StoreDescription;
import dev.topiccache.internal.settings.EncryptionSettings;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.SettingsTable;
import java.util.Collections;
import java.util.HexFormat;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;

/** A store's description, as it was read. */
record Description(
        String id,
        OptionalInt format,
        String place,
        Mode mode,
        long epoch,
        long head,
        Optional<String> currentKeyId,
        Set<String> keyIds)
        implements StoreDescription {

    static Description read(MessageStore store) {
        SettingsTable.Settings settings = store.settings().read();
        LogReader.State state = store.log().state();
        return new Description(
                HexFormat.of().toHexDigits(settings.storeId()),
                store.format(),
                store.place(),
                Mode.valueOf(settings.mode().name()),
                state.epoch(),
                state.head(),
                Optional.ofNullable(EncryptionSettings.current(settings.values())),
                Collections.unmodifiableSet(EncryptionSettings.inUse(settings.values())));
    }
}
