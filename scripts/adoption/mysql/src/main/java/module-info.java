module host {
    requires dev.topiccache.mysql;
    requires tour;
}
