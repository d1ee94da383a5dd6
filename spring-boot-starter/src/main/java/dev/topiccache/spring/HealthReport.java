package dev.topiccache.spring;

import dev.topiccache.Health;
import dev.topiccache.TopicCache;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A node's health, in the terms that both Spring Boot 3 and 4 take. */
record HealthReport(String status, Map<String, Object> details) {
    /** Describes the sites of tenants. They never change the status, as a dead one affects only its own tenants. */
    interface Sites {
        Map<String, Object> byName();
    }

    static HealthReport of(TopicCache cache, @Nullable Listeners listeners, @Nullable Sites sites) {
        Health health = cache.admin().health();
        Map<String, Object> details = new LinkedHashMap<>();
        details.put("reachable", health.reachable());
        details.put("writable", health.writable());
        health.problem().ifPresent(problem -> details.put("problem", problem));
        details.put(
                "failingJobs",
                health.jobs().stream()
                        .filter(Health.Job::failing)
                        .map(Health.Job::name)
                        .toList());
        List<String> failingListeners = listeners == null ? List.of() : listeners.failing();
        details.put("failingListeners", failingListeners);
        details.put("tailLag", health.tailLag());
        details.put("consumerLags", health.consumerLags());
        if (sites != null) {
            details.put("sites", sites.byName());
        }
        return new HealthReport(health.healthy() && failingListeners.isEmpty() ? "UP" : "DOWN", details);
    }
}
