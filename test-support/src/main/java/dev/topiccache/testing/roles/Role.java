package dev.topiccache.testing.roles;

/** What a generated call can be made on. */
enum Role {
    CLOCK,
    APPENDER,
    LOG,
    CATALOG,
    REMOVALS,
    WAITING,
    CLAIMS,
    CONSUMERS,
    LETTERS,
    MIRRORS,
    SETTINGS,
    TRANSFER,
    SWEEPS,
    EPOCHS,
    ERASURE,
    ACTIVITY,
    RECURRING;

    StoreCall call(Inputs in) {
        return switch (this) {
            case CLOCK -> StoreCall.of("the clock has moved by", in.moveClock(), (store, step) -> store.now());
            case APPENDER -> AppendCalls.append(in);
            case LOG -> LogCalls.reader(in);
            case CATALOG -> LogCalls.catalog(in);
            case REMOVALS -> LogCalls.removals(in);
            case WAITING -> WaitingCalls.table(in);
            case CLAIMS -> WaitingCalls.claims(in);
            case CONSUMERS -> ConsumerCalls.consumers(in);
            case LETTERS -> ConsumerCalls.letters(in);
            case MIRRORS -> AppendCalls.mirrors(in);
            case SETTINGS -> TransferCalls.settings(in);
            case TRANSFER -> TransferCalls.transfer(in);
            case SWEEPS -> OptionalRoleCalls.sweeps(in);
            case EPOCHS -> OptionalRoleCalls.epochs(in);
            case ERASURE -> OptionalRoleCalls.erasure(in);
            case ACTIVITY -> OptionalRoleCalls.activity(in);
            case RECURRING -> OptionalRoleCalls.recurring(in);
        };
    }
}
