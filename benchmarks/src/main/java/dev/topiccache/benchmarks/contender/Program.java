package dev.topiccache.benchmarks.contender;

import dev.topiccache.testing.Programs;
import dev.topiccache.testing.TemporaryFolder;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A peer's server, which runs on loopback in a temporary folder and ends with this JVM at the latest. */
public enum Program {
    NATS("JetStream", "nats-server", "2.10"),
    REDIS("Redis", "redis-server", "8.0");

    private final String title;
    private final String command;
    private final String oldest;

    Program(String title, String command, String oldest) {
        this.title = title;
        this.command = command;
        this.oldest = oldest;
    }

    public String title() {
        return title;
    }

    /** Fails unless the program is installed, and recent enough for a fair comparison. */
    public void check() throws IOException {
        String found = versionNumber();
        if (Arrays.compare(parts(found), parts(oldest)) < 0) {
            throw unusable("is version " + found);
        }
    }

    private static int[] parts(String version) {
        return Stream.of(version.split("\\.")).mapToInt(Integer::parseInt).toArray();
    }

    private Path locate() throws IOException {
        return Programs.find(command).orElseThrow(() -> unusable("is not on PATH"));
    }

    private IOException unusable(String why) {
        return new IOException(command + " " + why + ". Install " + oldest
                + " or later, as docs/performance.md shows, or leave the peers out with --only-ours");
    }

    public String versionNumber() throws IOException {
        Matcher number = Pattern.compile("\\d+(\\.\\d+)+").matcher(Programs.run(List.of(locate().toString(), "-v")));
        if (!number.find()) {
            throw unusable("does not tell its version");
        }
        return number.group();
    }

    String version() throws IOException {
        return command + " " + versionNumber();
    }

    /** Starts it and waits until it listens. Closing the result ends it and removes its files. */
    TemporaryFolder start(int port, String... arguments) throws IOException, InterruptedException {
        List<String> line = new ArrayList<>(List.of(locate().toString(), "--port", Integer.toString(port)));
        line.addAll(List.of(arguments));
        Path path = TemporaryFolder.create("topiccache-" + command);
        Path output = path.resolve("server.log");
        Process process = new ProcessBuilder(line)
                .directory(path.toFile())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        TemporaryFolder folder = new TemporaryFolder(path, List.of("kill", "-9", Long.toString(process.pid())));
        long start = System.nanoTime();
        while (!listens(port)) {
            if (process.waitFor(20, TimeUnit.MILLISECONDS) || System.nanoTime() - start > TimeUnit.MINUTES.toNanos(1)) {
                try (folder) {
                    throw new IOException(command + " did not start:\n" + Files.readString(output));
                }
            }
        }
        return folder;
    }

    private static boolean listens(int port) {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            return socket.isConnected();
        } catch (IOException e) {
            return false;
        }
    }
}
