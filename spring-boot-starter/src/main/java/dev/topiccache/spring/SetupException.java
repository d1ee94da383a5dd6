package dev.topiccache.spring;

import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** A mistake in the application's set-up. Spring Boot prints it with its remedy, in place of a stack trace. */
final class SetupException extends IllegalStateException {
    private final String problem;
    private final String remedy;

    SetupException(String problem, String remedy) {
        super(problem + " " + remedy);
        this.problem = problem;
        this.remedy = remedy;
    }

    /** Registered in {@code spring.factories}. */
    static final class Analyzer extends AbstractFailureAnalyzer<SetupException> {
        @Override
        protected FailureAnalysis analyze(Throwable failure, SetupException cause) {
            return new FailureAnalysis(cause.problem, cause.remedy, cause);
        }
    }
}
