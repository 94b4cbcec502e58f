"""Simulated fitting problems, modelled on what users bring.

DEVELOPMENT guided the optimiser's design. HELD_OUT and SECOND_SET were first run after that tuning,
and their few misses led to further changes. A fit succeeds if it does as well as MINPACK started at
the true parameters.
"""

# ruff: noqa: E501  (one problem a line)

from dataclasses import dataclass

import numpy as np
from numpy import arange, geomspace, linspace
from scipy.optimize import least_squares, rosen

from simlab.fitting import Formula


@dataclass(frozen=True, eq=False)
class Problem:
    name: str
    expression: str
    truth: str
    """The true parameters, as "a=1 b=2"."""
    noise: float
    """The noise's SD, as a share of the curve's range."""
    columns: dict

    def draw(self, seed):
        """Noisy data, and the sum of squares to reach."""
        formula = Formula(self.expression)
        truth = {k: float(v) for k, v in (pair.split("=") for pair in self.truth.split())}
        clean = formula.evaluate(self.columns | truth)
        sd = self.noise * np.ptp(clean)
        y = clean + np.random.default_rng(seed).normal(0, sd, len(clean))

        def residuals(factors):
            values = {k: v * factor for (k, v), factor in zip(truth.items(), factors, strict=True)}
            return np.nan_to_num((formula.evaluate(self.columns | values) - y) / sd, nan=1e6)

        with np.errstate(all="ignore"):
            found = least_squares(residuals, np.ones(len(truth)), method="lm", ftol=1e-13)
        return self.columns | {"y": y}, 2 * found.cost * sd**2


def curve(name, expression, truth, x, noise=0.02):
    return Problem(name, expression, truth, noise, {"x": np.asarray(x, dtype=float)})


def surface(name, expression, truth, u, v, noise=0.02):
    u, v = np.meshgrid(np.asarray(u, dtype=float), np.asarray(v, dtype=float))
    return Problem(name, expression, truth, noise, {"u": u.ravel(), "v": v.ravel()})


def doses(low, high, count, repeats=3):
    return np.repeat([0, *geomspace(low, high, count)], repeats)


def scattered(low, high, count):
    return np.random.default_rng(count).uniform(low, high, count)


def peaks(count, shape="a#*exp(-(x-m#)^2/(2*s#^2))"):
    return " + ".join(shape.replace("#", str(number + 1)) for number in range(count))


# fmt: off
DEVELOPMENT = [
    curve("logistic, years", "K/(1+exp(-r*(x-m)))", "K=310 r=.031 m=1945", arange(1790, 2021, 10)),
    curve("logistic with a factor, years", "K/(1+b*exp(-r*x))", "K=90 b=5e86 r=.1", arange(1960, 2024)),
    curve("logistic with an intercept, years", "K/(1+exp(a-r*x))", "K=9 a=803 r=.4", arange(1995, 2024)),
    curve("Gompertz with a factor, years", "a*exp(-b*exp(-c*x))", "a=50 b=1.4e69 c=.08", arange(1960, 2024)),
    curve("exponential, years", "a*exp(b*x)", "a=1e-297 b=.345", arange(1971, 2021, 2)),
    curve("exponential over a base, years", "c+exp(b*(x-x0))", "c=280 b=.016 x0=1740", arange(1900, 2020)),
    curve("Richards, years", "A/(1+v*exp(-k*(x-m)))^(1/v)", "A=700 v=2.5 k=.2 m=1988", arange(1950, 2024), 0.01),
    curve("Chapman-Richards, years", "a*(1-exp(-b*(x-x0)))^c", "a=32 b=.04 x0=1948 c=1.8", arange(1955, 2024), 0.005),
    curve("Bass diffusion", "m*(p+q)^2/p*exp(-(p+q)*x)/(1+q/p*exp(-(p+q)*x))^2", "m=4e7 p=.01 q=.42", arange(1, 25)),
    curve("trend and season", "a+b*x+c*sin(2*pi*x/T+f)", "a=10 b=.05 c=2 T=11.3 f=1", arange(200), 0.05),
    curve("curved trend and season, years", "a+b*x+q*x^2+c*sin(2*pi*x/T+f)", "a=47000 b=-48.5 q=.01258 c=3 T=1 f=1", 1960 + arange(700) / 12, 0.005),
    curve("weekly cycle, daily rows", "a+b*x+c*cos(w*(x-x0))", "a=100 b=.02 c=4 w=.8976 x0=2", arange(1500), 0.1),
    curve("three tides", "m + " + peaks(3, "a#*cos(2*pi*x/T#+f#)"), "m=2 a1=1 T1=12.42 f1=1 a2=.4 T2=12 f2=2 a3=.2 T3=23.93 f3=-1", arange(720)),
    curve("growing season", "a*exp(b*x)*(1+c*sin(2*pi*x/T+f))", "a=120 b=.01 c=.2 T=12 f=-1", arange(144)),
    curve("damped oscillation, microseconds", "a*exp(-x/tau)*cos(w*x+f)+c", "a=.003 tau=4e-6 w=9e6 f=.6 c=1e-4", linspace(0, 2e-5, 400)),
    curve("uneven light curve", "m+a*sin(2*pi*x/P+f)", "m=14 a=.3 P=3.713 f=2", scattered(59000, 59300, 120), 0.1),
    curve("chirp", "a*sin(w*x+k*x^2+f)", "a=1 w=3 k=.25 f=.5", linspace(0, 10, 300), 0.05),
    curve("log-logistic, zero dose", "c+(d-c)/(1+(x/e)^b)", "c=5 d=100 e=3e-8 b=1.4", doses(1e-10, 1e-5, 9)),
    curve("log-logistic in logs, zero dose", "c+(d-c)/(1+exp(b*(log(x)-log(e))))", "c=.5 d=8 e=3 b=3", doses(0.5, 30, 7)),
    curve("five-parameter logistic", "d+(a-d)/(1+(x/c)^b)^g", "d=3 a=.05 c=120 b=1.5 g=.5", doses(1, 2e4, 12), 0.005),
    curve("hormesis", "c+(d-c+f*x)/(1+(x/e)^b)", "c=.1 d=1 f=.3 e=4 b=2.5", doses(0.1, 100, 10)),
    curve("two-site binding", "B1*x/(K1+x)+B2*x/(K2+x)", "B1=40 K1=2e-9 B2=90 K2=4e-7", doses(1e-10, 1e-5, 14), 0.01),
    curve("Hill", "V*x^n/(K^n+x^n)", "V=3e-7 n=2.8 K=26000", doses(2e3, 2e5, 10)),
    curve("narrow peak far out", "c+a*exp(-(x-m)^2/(2*s^2))", "c=10 a=50 m=6562.8 s=.4", linspace(6400, 6700, 1500)),
    curve("narrow dip, gigahertz", "c+b*x-a/(1+((x-m)/g)^2)", "c=1 b=1e-9 a=.4 m=5.00312e9 g=4e4", linspace(5e9, 5.01e9, 800)),
    curve("two overlapping peaks", "c+" + peaks(2), "c=1 a1=10 m1=520 s1=12 a2=4 m2=548 s2=18", linspace(400, 700, 200), 0.01),
    curve("four peaks", "c+b*x+" + peaks(4), "c=1 b=.1 a1=10 m1=3 s1=.1 a2=4 m2=3.4 s2=.15 a3=2 m3=7 s3=.05 a4=7 m4=9 s4=.4", linspace(0, 12, 600), 0.01),
    curve("three Lorentzians", peaks(3, "a#*g#^2/((x-m#)^2+g#^2)"), "a1=5 m1=1350 g1=30 a2=9 m2=1582 g2=9 a3=2 m3=1620 g3=7", linspace(1100, 1800, 500), 0.01),
    curve("pseudo-Voigt", "c+a*(e/(1+((x-m)/w)^2)+(1-e)*exp(-log(2)*((x-m)/w)^2))", "c=50 a=4000 e=.4 m=38.47 w=.06", linspace(36, 41, 400), 0.005),
    curve("tailing peak", "a*exp(l/2*(2*m+l*s^2-2*x))*erfc((m+l*s^2-x)/(sqrt(2)*s))", "a=80 l=3 m=12.3 s=.1", linspace(10, 16, 300), 0.01),
    curve("diode", "I*(exp(x/V)-1)", "I=2e-12 V=.039", linspace(0.3, 0.7, 30), 0.005),
    curve("Arrhenius", "A*exp(-E/(8.314*x))", "A=3e13 E=104000", linspace(290, 340, 12), 0.01),
    curve("Planck", "a/x^5/(exp(b/x)-1)", "a=3.7e-16 b=2.5e-6", linspace(2e-7, 3e-6, 80)),
    curve("two decays, nanoseconds", "a*exp(-x/t1)+b*exp(-x/t2)+c", "a=900 t1=6e-10 b=300 t2=4e-9 c=10", linspace(0, 2.5e-8, 250), 0.005),
    curve("cooling, Unix time", "c+a*exp(-(x-1700000000)/tau)", "c=21 a=60 tau=900", 1.7e9 + arange(0, 5000, 50)),
    curve("step, Unix time", "c+a*tanh((x-m)/w)", "c=21 a=3 m=1700052000 w=600", 1.7e9 + arange(0, 86400, 300)),
    curve("oral dose", "320*ka/(V*(ka-ke))*(exp(-ke*x)-exp(-ka*x))", "ka=1.7 V=30 ke=.08", [0, 0.25, 0.5, 1, 2, 3.5, 5, 7, 9, 12, 24]),
    curve("van Genuchten", "r+(s-r)/(1+(a*x)^n)^(1-1/n)", "r=.07 s=.43 a=.036 n=1.56", doses(1, 15000, 12, 1), 0.01),
    curve("linear plateau", "a+b*min(x,c)", "a=3 b=.03 c=135", np.repeat(arange(0, 301, 30), 4), 0.04),
    curve("broken line, years", "a+b*x+c*max(x-k,0)", "a=-4 b=.002 c=.017 k=1974.5", arange(1880, 2024), 0.05),
    curve("light response", "(f*x+A-sqrt((f*x+A)^2-4*h*f*x*A))/(2*h)-R", "f=.05 A=25 h=.8 R=1.5", [0, 20, 50, 100, 200, 300, 500, 800, 1200, 1600, 2000], 0.005),
    curve("double logistic", "b+a*(1/(1+exp(-r*(x-s)))-1/(1+exp(-q*(x-e))))", "b=.2 a=.6 r=.12 s=125 q=.07 e=280", arange(1, 366, 8)),
    curve("Preece-Baines", "h-2*(h-g)/(exp(s*(x-m))+exp(r*(x-m)))", "h=175 g=163 s=.11 r=1.2 m=14.6", arange(2, 20, 0.5), 0.003),
    curve("Antoine", "10^(A-B/(C+x))", "A=8.07 B=1730 C=233", linspace(1, 100, 25), 0.002),
    curve("Carreau", "i+(z-i)*(1+(l*x)^2)^((n-1)/2)", "i=20 z=1400 l=12 n=.4", geomspace(1e-3, 1e3, 30), 0.005),
    curve("critical power law", "a*(c-x)^b", "a=1.4 c=631 b=.36", linspace(560, 629, 30), 0.005),
    curve("Weibull growth", "a-b*exp(-c*x^d)", "a=70 b=62 c=1e-4 d=2.4", linspace(9, 79, 15), 0.01),
    curve("sinc", "a*(sin(k*(x-m))/(k*(x-m)))^2+c", "a=5 k=1900 m=.01231 c=.1", linspace(0, 0.03, 300), 0.01),
    surface("Cobb-Douglas", "A*u^a*v^b", "A=1.2 a=.3 b=.65", geomspace(1e5, 1e8, 8), geomspace(50, 5e4, 8), 0.005),
    surface("CES production", "g*(d*u^(-r)+(1-d)*v^(-r))^(-n/r)", "g=2 d=.35 r=.8 n=1.1", geomspace(1, 50, 8), geomspace(2, 80, 8), 0.005),
    surface("spot on a map", "c+a*exp(-((u-p)^2/(2*s^2)+(v-q)^2/(2*r^2)))", "c=3 a=40 p=500620 q=4100210 s=45 r=70", linspace(5e5, 5.01e5, 30), linspace(4.1e6, 4.101e6, 30)),
    surface("competitive inhibition", "V*u/(K*(1+v/I)+u)", "V=2e-6 K=4e-5 I=3e-9", geomspace(5e-6, 5e-4, 7), [0, 2e-9, 8e-9, 3e-8]),
    surface("plane wave", "a*sin(k*u+l*v+f)+c", "a=1 k=2.2 l=-1.4 f=.3 c=2", linspace(0, 10, 20), linspace(0, 10, 20), 0.05),
    surface("Mitscherlich in two nutrients", "A*(1-exp(-a*(u+p)))*(1-exp(-b*(v+q)))", "A=9 a=.012 p=40 b=.04 q=15", arange(0, 301, 50), arange(0, 101, 20), 0.01),
]

HELD_OUT = [
    curve("Gompertz, years", "a*exp(-exp(-k*(x-m)))", "a=5200 k=.21 m=2006", arange(1990, 2025)),
    curve("von Bertalanffy, years", "L*(1-exp(-k*(x-x0)))", "L=84 k=.13 x0=1997.2", arange(1999, 2024)),
    curve("Hubbert peak, years", "2*P/(1+cosh(b*(x-m)))", "P=3.4e9 b=.07 m=1973", arange(1900, 2011), 0.04),
    curve("two waves of growth, years", "a/(1+exp(-r*(x-m)))+b/(1+exp(-q*(x-n)))", "a=40 r=.15 m=1925 b=70 q=.25 n=1988", arange(1880, 2021, 2), 0.01),
    curve("compound growth, years", "c+a*b^x", "c=200 a=2e-40 b=1.05", arange(1950, 2021), 0.01),
    curve("power of elapsed years", "a*(x-x0)^b", "a=.3 x0=1931 b=1.7", arange(1940, 2021, 2), 0.005),
    curve("trend and two harmonics", "a+b*x+c*sin(2*pi*x/T)+d*cos(2*pi*x/T)+e*sin(4*pi*x/T)+f*cos(4*pi*x/T)", "a=3 b=-.002 c=.5 d=.3 e=.9 f=-.4 T=52.18", arange(520), 0.05),
    curve("saturating trend and season", "a*(1-exp(-k*x))+c*cos(2*pi*(x-s)/T)", "a=30 k=.004 c=2 s=20 T=91.3", arange(0, 1100, 3), 0.03),
    curve("daily rhythm, Unix time", "m+a*cos(2*pi*x/T+f)", "m=37 a=.5 T=87900 f=1", 1.65e9 + arange(0, 9e5, 1800), 0.1),
    curve("beats", "a*sin(w*x+f)+b*sin(v*x+g)", "a=1 w=2765 f=.2 b=.7 v=2840 g=2", linspace(0, 0.2, 900), 0.03),
    curve("Weibull dose-response, zero dose", "c+(d-c)*exp(-exp(b*(log(x)-log(e))))", "c=2 d=48 b=1.2 e=350", doses(10, 5000, 8, 4), 0.03),
    curve("sigmoid Emax, zero dose", "E0+Em*x^h/(D^h+x^h)", "E0=-2 Em=-14 h=1.7 D=6e-7", doses(1e-8, 3e-5, 8), 0.03),
    curve("bell-shaped response, zero dose", "b+a/(1+(p/x)^h)/(1+(x/q)^g)", "b=5 a=90 p=.02 h=1.3 q=40 g=1.8", doses(1e-4, 1e4, 17)),
    curve("probit in log dose", "c+(1-c)*pnorm(a+b*log10(x))", "c=.06 a=9 b=2.2", doses(3e-6, 3e-3, 8), 0.02),
    curve("substrate inhibition", "V*x/(K+x+x^2/I)", "V=.4 K=3e-4 I=8e-3", doses(2e-5, 5e-2, 11)),
    curve("gamma line on a slope", "a*exp(-b*x)+h*exp(-.5*((x-m)/s)^2)", "a=900 b=.002 h=260 m=1332.5 s=1.1", arange(1000, 1700, 0.5)),
    curve("mass peak doublet", "c+a*exp(-((x-m)/s)^2)+b*exp(-((x-n)/s)^2)", "c=20 a=800 m=15230.2 b=350 n=15233.1 s=.9", linspace(15150, 15350, 1000), 0.01),
    curve("Fano resonance", "c+a*(q+(x-m)/g)^2/(1+((x-m)/g)^2)", "c=1 a=.2 q=-2.5 m=60.15 g=.019", linspace(59, 61, 500), 0.01),
    curve("log-normal peak, metres", "a/x*exp(-(log(x)-m)^2/(2*s^2))", "a=4e-3 m=-16.2 s=.35", geomspace(1e-8, 1e-6, 60)),
    curve("three chromatographic peaks", "c+" + peaks(3), "c=.02 a1=1 m1=612 s1=4 a2=.15 m2=629 s2=5 a3=.5 m3=850 s3=7", arange(500, 1000), 0.005),
    curve("stretched decay, picoamperes", "a*exp(-(x/tau)^b)+c", "a=4e-12 tau=3e-4 b=.6 c=2e-13", linspace(0, 4e-3, 150), 0.01),
    curve("Morse potential, SI", "D*(1-exp(-a*(x-r)))^2-E", "D=7.6e-19 a=1.9e10 r=7.4e-11 E=7.5e-19", linspace(4e-11, 3e-10, 40), 0.005),
    curve("driven resonator", "A/sqrt((w^2-x^2)^2+(g*x)^2)", "A=3e4 w=205900 g=310", linspace(2e5, 2.1e5, 300), 0.01),
    curve("Wood's lactation curve", "a*x^b*exp(-c*x)", "a=16 b=.24 c=.004", arange(5, 306, 10), 0.04),
    curve("quadratic plateau", "where(x<k, a+b*x-b/(2*k)*x^2, a+b*k/2)", "k=170 a=5 b=.07", np.repeat(arange(0, 281, 40), 4), 0.04),
    curve("thermal performance", "exp(r*x)-exp(r*M-(M-x)/d)+l", "r=.012 M=42 d=2.5 l=-1.1", linspace(10, 36, 27), 0.02),
    curve("modified Gompertz with lag", "b+A*exp(-exp(m*2.71828/A*(l-x)+1))", "b=3 A=6 m=.011 l=240", arange(0, 1500, 45)),
    surface("tree volume", "c+a*u^b*v^d", "c=.01 a=4e-5 b=1.9 d=1.05", linspace(8, 70, 10), linspace(8, 38, 7), 0.005),
    surface("tilted hill", "h*exp(-(a*(u-p)^2+2*b*(u-p)*(v-q)+c*(v-q)^2))+z", "h=900 a=.02 b=.008 c=.012 p=1030 q=2055 z=100", arange(1000, 1080, 3), arange(2000, 2080, 3)),
    surface("rate in temperature and pressure", "k*exp(-E/u)*v/(1+K*v)^2", "k=40 E=7200 K=2e-5", linspace(450, 600, 7), geomspace(5e3, 5e5, 9), 0.01),
    surface("buried source", "b+m*z/((u-p)^2+(v-q)^2+z^2)^1.5", "b=9.8 m=50 z=60 p=320410 q=5600720", linspace(3.2e5, 3.21e5, 25), linspace(5.6e6, 5.601e6, 25)),
    surface("two drugs", "E/(1+(u/A+v/B+g*u*v/(A*B))^h)", "E=100 A=2e-7 B=15 g=2 h=1.5", doses(1e-8, 3e-6, 6, 1), doses(1, 200, 6, 1)),
]

SECOND_SET = [
    curve("beta growth", "w*(1+(e-x)/(e-m))*(x/e)^(e/(e-m))", "w=1450 e=112 m=71", arange(7, 113, 7)),
    curve("expolinear growth", "c/r*log(1+exp(r*(x-b)))", "c=21 r=.14 b=168", arange(130, 240, 6), 0.01),
    curve("double logistic greenness", "b+a*(1/(1+exp(-r*(x-s)))-1/(1+exp(-q*(x-e))))", "b=.2 a=.6 r=.11 s=128 q=.06 e=276", arange(1, 366, 8), 0.04),
    curve("soil water retention", "r+(s-r)/(1+(a*x)^n)^(1-1/n)", "r=.07 s=.43 a=.036 n=1.56", doses(1, 15000, 11, 1), 0.01),
    curve("two pore systems", "r+a/(1+(p*x)^n)^(1-1/n)+b/(1+(q*x)^m)^(1-1/m)", "r=.05 a=.15 p=.2 n=3 b=.3 q=.001 m=1.8", doses(.5, 1e5, 40, 1), 0.005),
    curve("light response", "(f*x+A-sqrt((f*x+A)^2-4*t*f*x*A))/(2*t)-R", "f=.055 A=27 t=.78 R=1.4", [0, 20, 50, 100, 150, 200, 300, 500, 800, 1200, 1600, 2000], 0.01),
    curve("leaf CO2 response", "min(V*(x-42.75)/(x+710), J*(x-42.75)/(4*x+342))-R", "V=95 J=150 R=1.2", [50, 75, 100, 150, 200, 250, 300, 400, 600, 800, 1000, 1300, 1600], 0.01),
    curve("peaked Arrhenius", "k*exp(H*(x-298)/(298*8.314*x))/(1+exp((S*x-D)/(8.314*x)))", "k=80 H=65000 S=650 D=202000", linspace(283, 318, 15), 0.01),
    curve("Briere development", "a*x*(x-L)*sqrt(U-x)", "a=6e-5 L=9.5 U=36.2", arange(12, 36, 2)),
    curve("cardinal temperatures", "m*(x-U)*(x-L)^2/((O-L)*((O-L)*(x-O)-(O-U)*(O+L-2*x)))", "m=2.1 U=47 L=5 O=40", arange(8, 47, 2)),
    curve("salt tolerance", "where(x<t, Y, Y-s*(x-t))", "t=5.7 Y=7400 s=520", np.repeat(linspace(1, 16, 9), 3), 0.03),
    curve("two plateaus", "a+b*min(max(x, p), q)", "a=-3 b=.12 p=42 q=118", linspace(0, 180, 37), 0.03),
    curve("yield and density", "x*w/(1+a*x)^b", "w=38 a=.03 b=1.4", geomspace(5, 900, 12)),
    curve("rumen gas, two pools", "A/(1+exp(2+4*c*(L-x)))+B/(1+exp(2+4*d*(L-x)))", "A=120 c=.12 L=3 B=160 d=.025", [1, 2, 3, 4, 6, 8, 10, 12, 15, 18, 24, 30, 36, 48, 60, 72, 96], 0.005),
    curve("Korf", "1.3+a*exp(-b*x^(-c))", "a=48 b=7.5 c=.68", scattered(5, 70, 150), 0.05),
    curve("Naslund", "1.3+x^2/(a+b*x)^2", "a=1.4 b=.17", scattered(4, 55, 80), 0.05),
    curve("Hossfeld", "x^c/(b+x^c/a)", "c=2.6 b=45 a=780", arange(10, 141, 5)),
    curve("Schnute", "(p^b+(q^b-p^b)*(1-exp(-a*(x-5)))/(1-exp(-a*95)))^(1/b)", "p=1.8 b=.5 q=31 a=.035", arange(5, 101, 5), 0.01),
    curve("segmented taper", "a*(x-1)+b*(x^2-1)+c*(p-x)^2*(x<p)+d*(q-x)^2*(x<q)", "a=-3.2 b=1.5 c=-1.4 p=.75 d=65 q=.1", linspace(.01, 1, 200), 0.01),
    curve("Weibull diameters", "N*c/b*((x-a)/b)^(c-1)*exp(-((x-a)/b)^c)", "N=1800 c=2.7 b=19 a=5.5", arange(8, 47, 2)),
    curve("absorption with a lag", "D*a/(a-k)*(exp(-k*max(x-L, 0))-exp(-a*max(x-L, 0)))", "D=12 a=1.5 k=.09 L=.4", [0, .25, .5, .75, 1, 1.5, 2, 3, 4, 6, 9, 12, 24, 36]),
    curve("three compartments", "A*exp(-a*x)+B*exp(-b*x)+C*exp(-c*x)", "A=900 a=.6 B=160 b=.04 C=25 c=.002", geomspace(.5, 1440, 22), 0.001),
    curve("oral, two compartments", "A*exp(-a*x)+B*exp(-b*x)-(A+B)*exp(-k*x)", "A=40 a=.7 B=8 b=.05 k=3", geomspace(.08, 72, 18), 0.005),
    curve("infusion", "R*(1-exp(-k*min(x, T)))*exp(-k*max(x-T, 0))", "R=2e-6 k=.23 T=4.2", linspace(0, 24, 25)),
    curve("transit absorption", "D*exp(n*log(k*x)-k*x-lgamma(n+1))", "D=55 n=6.3 k=2.4", linspace(.25, 9, 24)),
    curve("tight binding", "v*(1-(E+x+K-sqrt((E+x+K)^2-4*E*x))/(2*E))", "v=340 E=2e-8 K=3e-9", doses(1e-9, 3e-7, 11, 2), 0.01),
    curve("operational agonism", "b+(100-b)*(t*x)^n/((K+x)^n+(t*x)^n)", "b=4 t=2.2 n=1.3 K=8e-7", doses(1e-9, 1e-4, 11), 0.01),
    curve("biphasic inhibition, log dose", "B+(T-B)*(f/(1+10^((x-p)*h))+(1-f)/(1+10^((x-q)*g)))", "B=80 T=4200 f=.4 p=-8.6 h=1.1 q=-5.7 g=.9", np.repeat(arange(-11, -3, .33), 2), 0.01),
    curve("tumour regrowth", "V*(exp(-d*x)+exp(g*x)-1)", "V=84 d=.021 g=.0023", arange(0, 400, 42)),
    curve("slow-binding progress", "s*x+(v-s)*(1-exp(-k*x))/k+c", "s=2e-5 v=4e-4 k=.006 c=.05", arange(0, 1800, 15), 0.005),
    curve("nth-order decay", "(C^(1-n)+(n-1)*k*x)^(1/(1-n))", "C=.02 n=1.7 k=.03", linspace(0, 5000, 25), 0.01),
    curve("Avrami with induction", "A*(1-exp(-(k*max(x-t, 0))^n))", "A=.62 k=.004 t=110 n=2.4", arange(0, 900, 15), 0.01),
    curve("pH profile", "k/(1+10^(p-x)+10^(x-q))", "k=3e5 p=5.9 q=8.7", arange(4, 10.6, .4)),
    curve("protein melting", "(a+b*x+(c+d*x)*exp(H/8.314*(1/T-1/x)))/(1+exp(H/8.314*(1/T-1/x)))", "a=-30 b=.03 c=-9 d=.015 H=380000 T=334", arange(293, 368), 0.01),
    curve("BET isotherm", "m*C*x/((P-x)*(1+(C-1)*x/P))", "m=2.2 C=80 P=101300", linspace(2000, 80000, 20), 0.005),
    curve("Vogel viscosity", "A*exp(B/(x-T))", "A=2.4e-5 B=570 T=140", arange(273, 374, 5), 0.002),
    curve("Antoine", "10^(A-B/(C+x))", "A=8.07 B=1730 C=233.4", arange(1, 100, 5), 0.001),
    curve("lifetime with a response", "c+a*exp(-(x-m)/t)*erfc((s/t-(x-m)/s)/sqrt(2))", "c=12 a=5000 m=4.1 t=2.7 s=.15", linspace(0, 25, 512), 0.005),
    curve("correlation spectroscopy", "1+(1+T*exp(-x/r))/(N*(1+x/d)*sqrt(1+x/(25*d)))", "T=.25 r=2e-6 N=4 d=8e-5", geomspace(1e-7, 1, 120), 0.01),
    curve("NMR triplet", "c+a*(1/(1+((x-m-J)/w)^2)+2/(1+((x-m)/w)^2)+1/(1+((x-m+J)/w)^2))", "c=300 a=2e6 m=1.184 J=.0177 w=.002", linspace(.9, 1.5, 1200), 0.01),
    curve("derivative line", "c-a*(x-m)/(1+((x-m)/w)^2)^2", "c=.1 a=3 m=3481.5 w=1.3", linspace(3430, 3530, 1024)),
    curve("Sellmeier", "sqrt(1+B*x^2/(x^2-C)+D*x^2/(x^2-E))", "B=1.1 C=.008 D=.9 E=98", linspace(.25, 3.5, 40), 0.0005),
    curve("Planck", "a/x^5/(exp(.014388/(x*T))-1)", "a=3e-17 T=2850", linspace(4e-7, 2.5e-6, 100), 0.01),
    curve("absorption edge and line", "c+h*(.5+atan((x-E)/w)/pi)+a*exp(-((x-m)/s)^2)", "c=.1 h=1 E=7122 w=2 a=.5 m=7131 s=4", arange(7080, 7200, .5), 0.01),
    curve("fringes", "a/(1+F*sin(d/x)^2)", "a=.92 F=.6 d=14100", linspace(500, 900, 400)),
    curve("Cole-Cole loss", "a/((x*t)^b+(x*t)^(-b))+s/x", "a=30 t=2e-6 b=.8 s=400", geomspace(10, 1e9, 60), 0.01),
    curve("five amide bands", peaks(5), "a1=.3 m1=1618 s1=6 a2=.7 m2=1634 s2=7 a3=1 m3=1654 s3=8 a4=.5 m4=1672 s4=6 a5=.2 m5=1688 s5=5", arange(1590, 1715, .5), 0.003),
    curve("six overlapping Lorentzians", "c+" + peaks(6, "a#/(1+((x-m#)/g#)^2)"), "c=1 a1=3 m1=410 g1=8 a2=7 m2=432 g2=10 a3=2 m3=455 g3=6 a4=5 m4=490 g4=14 a5=4 m5=512 g5=7 a6=1.5 m6=560 g6=12", arange(350, 620, .5), 0.005),
    curve("eight chromatographic peaks", "c+" + peaks(8), "c=.1 a1=3 m1=2 s1=.05 a2=7 m2=2.2 s2=.06 a3=2 m3=4 s3=.07 a4=5 m4=5.5 s4=.08 a5=1 m5=5.75 s5=.08 a6=.6 m6=7 s6=.1 a7=4 m7=8.4 s7=.12 a8=2 m8=8.8 s8=.12", linspace(1, 10, 900), 0.005),
    curve("spike in 10,000 rows", "c+b*x+" + peaks(1), "c=5 b=.001 a1=12 m1=6173.3 s1=.7", arange(10000), 0.03),
    curve("faint spike in 10,000 rows", "c+" + peaks(1), "c=5 a1=12 m1=6173.3 s1=.8", arange(10000), 0.1),
    curve("spike beside a band", "c+" + peaks(2), "c=5 a1=12 m1=6173.3 s1=.8 a2=10 m2=3000 s2=600", arange(10000), 0.03),
    curve("quartic in years", "a+b*x+c*x^2+d*x^3+e*x^4", "a=1 b=1 c=1 d=1e-3 e=1e-6", arange(1990, 2024)),
    surface("site index", "1.3+a*v^b*(1-exp(-c*u))^(d*v^e)", "a=2.4 b=.85 c=.028 d=3 e=-.28", arange(10, 121, 10), [12, 16, 20, 24, 28], 0.01),
    surface("hydrothermal germination", "G*pnorm((v-H/u-b)/s)", "G=95 H=42 b=-1.1 s=.25", arange(24, 337, 24), [0, -.2, -.4, -.6, -.8]),
    surface("soil respiration", "R*exp(E*(1/56-1/(u-T)))*v/(K+v)", "R=2.4 E=308 T=227 K=.08", linspace(275, 305, 9), linspace(.05, .45, 6), 0.01),
    surface("ping-pong kinetics", "V*u*v/(A*v*(1+v/I)+B*u+u*v)", "V=70 A=2e-4 I=5e-3 B=8e-4", geomspace(3e-5, 3e-3, 6), geomspace(1e-4, 2e-2, 7), 0.01),
    surface("shelf life", "C*exp(-A*exp(-E/(8.314*v))*u)", "C=100 A=4e10 E=83000", [0, 7, 14, 30, 60, 90, 180], [298, 313, 323, 333], 0.01),
]

SHEKEL = np.array([[4, 4, 4, 4], [1, 1, 1, 1], [8, 8, 8, 8], [6, 6, 6, 6], [3, 7, 3, 7]])
# For `minimize`: a function, its box and its lowest value.
MINIMA = {
    "smooth": [
        (lambda x: np.sum((x - 1) ** 2), [(-5, 5)] * 3, 0),
        (lambda x: 1 + arange(1, 11) @ (x - 1) ** 2, [(-5, 5)] * 10, 1),
        (rosen, [(-5, 10)] * 5, 0),
        (lambda x: (4 - 2.1*x[0]**2 + x[0]**4/3)*x[0]**2 + x[0]*x[1] + (4*x[1]**2 - 4)*x[1]**2, [(-3, 3), (-2, 2)], -1.0316284535),
        (lambda x: -np.sum(1 / (((x - SHEKEL) ** 2).sum(1) + np.array([.1, .2, .2, .4, .4]))), [(0, 10)] * 4, -10.1531996791),
    ],
    "rugged or kinked": [
        (lambda x: np.sum(x**2 - 10*np.cos(2*np.pi*x) + 10), [(-5, 4)] * 5, 0),
        (lambda x: 1 + x @ x / 4000 - np.cos(x[0]) * np.cos(x[1] / 2**.5), [(-600, 500)] * 2, 0),
        (lambda x: -(x[1] + 47)*np.sin(abs(x[0]/2 + x[1] + 47)**.5) - x[0]*np.sin(abs(x[0] - x[1] - 47)**.5), [(-512, 512)] * 2, -959.64066272),
        (lambda x: np.abs(x - 1).max(), [(-5, 5)] * 4, 0),
    ],
}
# fmt: on
