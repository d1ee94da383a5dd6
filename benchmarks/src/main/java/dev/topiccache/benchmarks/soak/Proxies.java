package dev.topiccache.benchmarks.soak;

import dev.topiccache.testkit.Await;
import dev.topiccache.testkit.FaultProxy;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.Stream;

/** The network between the nodes and a server, with a proxy for each node, and what can go wrong with it. */
final class Proxies implements AutoCloseable {
    private final List<FaultProxy> proxies;

    Proxies(int serverPort) {
        proxies = Stream.generate(() -> FaultProxy.to(serverPort))
                .limit(Fleet.NODES)
                .toList();
        // It widens the moment between a commit and its answer.
        proxies.forEach(proxy -> proxy.latency(Duration.ofMillis(1)));
    }

    int portFor(int node) {
        return proxies.get(node).port();
    }

    /** Sends new connections to another server. */
    void retarget(int serverPort) {
        proxies.forEach(proxy -> proxy.retarget(serverPort));
    }

    /** Refuses new connections until {@link #accept}. */
    void refuse() {
        proxies.forEach(FaultProxy::refuse);
    }

    void accept() {
        proxies.forEach(FaultProxy::accept);
    }

    Fault cut(int times) {
        return new Fault("cut connections", times, turn -> some(turn).forEach(FaultProxy::cut));
    }

    /** Thawing delivers requests that their node may long have given up and repeated. */
    Fault freeze(int times) {
        return new Fault("frozen connections", times, turn -> {
            List<FaultProxy> frozen = some(turn);
            frozen.forEach(FaultProxy::freeze);
            turn.hold();
            frozen.forEach(FaultProxy::thaw);
        });
    }

    /** Takes a text by which a request that writes a message is known. */
    Fault loseAnswer(int times, String sign) {
        return new Fault("lost answer to a write", times, turn -> {
            Future<Void> dropped = one(turn).dropAnswerTo(sign);
            Await.until("an answer to drop", Fleet.PATIENCE, dropped::isDone);
        });
    }

    /** The proxy of one node, or sometimes those of all. */
    private List<FaultProxy> some(Fault.Turn turn) {
        return turn.random().nextInt(4) == 0 ? proxies : List.of(one(turn));
    }

    private FaultProxy one(Fault.Turn turn) {
        return proxies.get(turn.fleet().anyAtWork(turn.random()).number());
    }

    @Override
    public void close() {
        proxies.forEach(FaultProxy::close);
    }
}
