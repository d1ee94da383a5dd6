package dev.topiccache.testing;

import java.nio.file.Files;
import java.nio.file.Path;
import org.testcontainers.DockerClientFactory;

/** Tells whether Testcontainers can start a server here. */
final class Docker {
    private Docker() {}

    /** Testcontainers takes seconds to find out that there is no engine, so this first looks for a sign of one. */
    static boolean isAvailable() {
        boolean mayRun = !System.getenv().getOrDefault("DOCKER_HOST", "").isBlank()
                || Files.exists(Path.of("/var/run/docker.sock"))
                || Files.exists(Path.of(System.getProperty("user.home"), ".docker/run/docker.sock"));
        return mayRun && DockerClientFactory.instance().isDockerAvailable();
    }
}
