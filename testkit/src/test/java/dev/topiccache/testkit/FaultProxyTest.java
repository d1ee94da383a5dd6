package dev.topiccache.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class FaultProxyTest {
    private final EchoServer server = new EchoServer("echo ");
    private final FaultProxy proxy = FaultProxy.to(server.port());

    FaultProxyTest() throws IOException {}

    @AfterEach
    void leavesNoThread() throws IOException {
        proxy.close();
        server.close();
        Await.equal(
                List.of(),
                () -> Thread.getAllStackTraces().keySet().stream()
                        .map(Thread::getName)
                        .filter(name -> name.startsWith("fault-proxy-"))
                        .toList());
    }

    @Test
    void countsRoundTripsAndOpenConnections() throws IOException {
        try (Client first = new Client();
                Client second = new Client()) {
            assertEquals("echo a", first.ask("a"));
            assertEquals("echo b", first.ask("b"));
            assertEquals("echo c", second.ask("c"));
            assertEquals(3, proxy.roundTrips());
            assertEquals(2, proxy.openConnections());
        }
        Await.equal(0, proxy::openConnections);
        Await.equal(2, server.ended::get);
    }

    @Test
    void latencyDelaysBothWaysAndKeepsPipelining() throws IOException {
        proxy.latency(Duration.ofMillis(200));
        try (Client client = new Client()) {
            long start = System.nanoTime();
            // Delays that added up would take 40 seconds for these 200 chunks.
            String line = "x".repeat(64 << 10);
            for (int i = 0; i < 200; i++) {
                client.send(line + i);
            }
            for (int i = 0; i < 200; i++) {
                assertEquals("echo " + line + i, client.in.readLine());
            }
            assertTrue(System.nanoTime() - start < Duration.ofSeconds(20).toNanos());

            start = System.nanoTime();
            assertEquals("echo a", client.ask("a"));
            assertTrue(System.nanoTime() - start >= Duration.ofMillis(399).toNanos());
        }
    }

    @Test
    void cutResetsExistingConnectionsOnly() throws IOException {
        try (Client before = new Client()) {
            before.ask("a");
            proxy.cut();
            before.assertBroken();
            assertEquals(0, proxy.openConnections());
        }
        try (Client after = new Client()) {
            assertEquals("echo b", after.ask("b"));
        }
    }

    @Test
    void refusesNewConnectionsUntilToldToAccept() throws IOException {
        try (Client before = new Client()) {
            before.ask("a");
            proxy.refuse();
            assertThrows(ConnectException.class, Client::new);
            assertEquals("echo b", before.ask("b"));
            proxy.accept();
            try (Client after = new Client()) {
                assertEquals("echo c", after.ask("c"));
            }
        }
    }

    @Test
    void frozenConnectionsHoldTheirBytesWhileNewOnesWork() throws IOException {
        try (Client before = new Client()) {
            before.ask("a");
            proxy.freeze();
            before.send("held");
            try (Client after = new Client()) {
                assertEquals("echo b", after.ask("b"));
            }
            before.assertSilent();
            assertEquals(List.of("a", "b"), server.lines);
            proxy.thaw();
            assertEquals("echo held", before.in.readLine());
        }
    }

    @Test
    void aFrozenConnectionHidesItsEndFromTheServer() throws IOException {
        try (Client client = new Client()) {
            client.ask("a");
            proxy.freeze();
        }
        Await.equal(0, proxy::openConnections);
        assertEquals(0, server.ended.get());
        proxy.thaw();
        Await.equal(1, server.ended::get);
    }

    @Test
    void freezesOnlyConnectionsThatSentTheText() throws IOException {
        try (Client listener = new Client();
                Client other = new Client()) {
            listener.ask("LISTEN é");
            other.ask("SELECT");
            assertEquals(1, proxy.freezeContaining("LISTEN é"));
            listener.send("a");
            assertEquals("echo b", other.ask("b"));
            listener.assertSilent();
        }
    }

    @Test
    void dropsOneAnswerAfterTheServerHasActed() throws IOException {
        Future<Void> dropped = proxy.dropAnswerTo("COMMIT");
        try (Client client = new Client()) {
            assertEquals("echo a", client.ask("a"));
            client.send("COMMIT 1");
            client.assertBroken();
            Await.result(dropped);
        }
        try (Client client = new Client()) {
            assertEquals("echo COMMIT 2", client.ask("COMMIT 2"));
        }
        assertEquals(List.of("a", "COMMIT 1", "COMMIT 2"), server.lines);
    }

    @Test
    void aRequestThatGetsNoAnswerLeavesTheDropToTheNext() throws IOException {
        Future<Void> dropped = proxy.dropAnswerTo("COMMIT");
        try (Client client = new Client()) {
            client.ask("a");
            proxy.freeze();
            client.send("COMMIT 1");
            Await.equal(1, () -> proxy.freezeContaining("COMMIT"));
            proxy.cut();
        }

        try (Client client = new Client()) {
            client.send("COMMIT 2");
            client.assertBroken();
        }
        Await.result(dropped);
    }

    @Test
    void retargetsNewConnections() throws IOException {
        try (EchoServer standby = new EchoServer("standby ");
                Client before = new Client()) {
            before.ask("a");
            proxy.retarget(standby.port());
            try (Client after = new Client()) {
                assertEquals("standby b", after.ask("b"));
            }
            assertEquals("echo c", before.ask("c"));
        }
    }

    private final class Client implements AutoCloseable {
        final Socket socket = new Socket(InetAddress.getLoopbackAddress(), proxy.port());
        final BufferedReader in = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));

        Client() throws IOException {
            socket.setSoTimeout(30_000);
        }

        void send(String line) throws IOException {
            socket.getOutputStream().write((line + "\n").getBytes(UTF_8));
        }

        String ask(String line) throws IOException {
            send(line);
            return in.readLine();
        }

        void assertSilent() throws IOException {
            socket.setSoTimeout(100);
            assertThrows(SocketTimeoutException.class, in::readLine);
            socket.setSoTimeout(30_000);
        }

        void assertBroken() {
            assertThrows(SocketException.class, in::readLine);
        }

        @Override
        public void close() throws IOException {
            socket.close();
        }
    }

    private static final class EchoServer implements AutoCloseable {
        final List<String> lines = new CopyOnWriteArrayList<>();
        final AtomicInteger ended = new AtomicInteger();
        private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());

        EchoServer(String prefix) throws IOException {
            new Thread(() -> {
                        try {
                            while (true) {
                                Socket socket = listener.accept();
                                new Thread(() -> echo(socket, prefix)).start();
                            }
                        } catch (IOException closed) {
                            // The test is over.
                        }
                    })
                    .start();
        }

        private void echo(Socket socket, String prefix) {
            try (socket) {
                BufferedReader in = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
                for (String line = in.readLine(); line != null; line = in.readLine()) {
                    lines.add(line);
                    socket.getOutputStream().write((prefix + line + "\n").getBytes(UTF_8));
                }
            } catch (IOException reset) {
                // It counts as an end like any other.
            }
            ended.incrementAndGet();
        }

        int port() {
            return listener.getLocalPort();
        }

        @Override
        public void close() throws IOException {
            listener.close();
        }
    }
}
