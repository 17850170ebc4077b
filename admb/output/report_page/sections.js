// The page's sections, in order.
showVerdict();
showRoles();
showEstimates();
showCorrected();
showSeries();
showGridProfiles();
showScenarios();
showRetrospective();
showResiduals();
showSimulation();
showCorrelations();
showPath();
showStarts();
section("derivatives", "The derivative check", html("p", {}, found.derivative_check.summary));
showTime();
showProfiles();
showSampling();
showReplicates();
