USE Shop
GO
CREATE TABLE dbo.Customer (
    CustomerKey int IDENTITY PRIMARY KEY,
    Code varchar(8) NOT NULL,
    Phone varchar(20),
    City varchar(30),
    ValidFrom datetime NOT NULL,
    ValidTo datetime
)
CREATE TABLE dbo.Sale (
    OrderId int PRIMARY KEY,
    CustomerKey int NOT NULL REFERENCES dbo.Customer,
    Amount decimal(9, 2) NOT NULL
)
GO
